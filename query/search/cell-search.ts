// The occupied cells that may hold something within a search's bound, roughly from near to far.
//
// The first is the origin's own. Then come ever larger windows of cells, each less the one before it and each taken
// best first from the pyramid level at which it is a few nodes wide. So empty space costs a window for each factor of
// four. It holds coordinates, never addresses, so a persistent world may evict between any two cells.

import { lowestBit } from '../../storage/layout/lanes.js';
import { Global } from '../../storage/layout/globals.js';
import { Need } from '../../storage/pager.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import type { Store } from '../../storage/store.js';
import type { Filter } from '../shapes/filter.js';
import { RoundedBox } from '../shapes/rounded-box.js';
import { Frontier } from './frontier.js';
import type { Metric } from './metric.js';
import type { Ranking } from './ranking.js';

/** Distances round, so those that are compared with the bound keep this share to spare. */
const DISTANCE_MARGIN = 1 + 2 ** -30;
/** The first window reaches this far from the origin, unless the bound is less than `GROWTH` times that. */
const FIRST_REACH_CELLS = 1;
const GROWTH = 4;
const WINDOW_NODES = 4;

/** A rectangle of cells, both ends included. */
class Window {
  minX = 0;
  minY = 0;
  maxX = 0;
  maxY = 0;

  holds(minX: number, minY: number, maxX: number, maxY: number): boolean {
    return minX >= this.minX && minY >= this.minY && maxX <= this.maxX && maxY <= this.maxY;
  }

  /** The lowest level of the pyramid at which it is only a few nodes wide. */
  get level(): number {
    const { minX, minY, maxX, maxY } = this;
    let shift = 0;
    while (Math.max((maxX >> shift) - (minX >> shift), (maxY >> shift) - (minY >> shift)) >= WINDOW_NODES) shift += 2;
    return shift >> 1;
  }
}

export class CellSearch {
  /** How much wider than it is each body is taken to be. */
  margin = 0.5;
  private readonly store: Store;
  private readonly filter: Filter;
  private readonly ranking: Ranking;
  private readonly frontier = new Frontier();
  private readonly box = new RoundedBox();
  private window = new Window();
  /** The window before, all of which has been searched. */
  private searched = new Window();
  /** Everything up to this distance lies in the window. */
  private reach = 0.5;
  /** How far past its cell a body may reach, with the margin. */
  private overhang = 0.5;

  constructor(store: Store, filter: Filter, ranking: Ranking) {
    this.store = store;
    this.filter = filter;
    this.ranking = ranking;
  }

  /** Starts over, and returns the root block of the cell nearest the origin, or 0 if that is empty. */
  first({ origin }: Metric): number {
    const { window, store } = this;
    const { cellSize, cellsPerUnit } = store.arena;
    const x = origin.minX * cellsPerUnit;
    const y = origin.minY * cellsPerUnit;
    window.minX = window.maxX = this.cellAt(x, 0);
    window.minY = window.maxY = this.cellAt(y, 1);
    const offCenter = Math.max(Math.abs(x - window.minX - 0.5), Math.abs(y - window.minY - 0.5));
    this.overhang = store.grid.reachCells * cellSize + this.margin;
    this.reach = (0.5 - offCenter) * cellSize - this.overhang;
    this.frontier.clear();
    store.pager?.beginSearch();
    return this.nodeAt(window.minX, window.minY, 0);
  }

  /** The root block of the next cell, or 0 when there is none. */
  next(metric: Metric): number {
    const { frontier } = this;
    do {
      while (frontier.length > 0) {
        frontier.pop();
        if (frontier.distance > this.ranking.bound) break;
        const node = this.nodeAt(frontier.x, frontier.y, frontier.level);
        if (frontier.level > 0) this.queueChildren(metric, node);
        else if (node !== 0) return node;
      }
    } while (this.widen(metric));
    return 0;
  }

  private nodeAt(x: number, y: number, level: number): number {
    this.store.pager?.shed();
    return this.store.nodeAt(x, y, level, this.filter.resident ? Need.resident : Need.pages);
  }

  /** The nearest cell within the world's bounds. */
  private cellAt(cells: number, axis: number): number {
    const { i32 } = this.store.arena;
    return Math.floor(Math.min(Math.max(cells, i32[Global.minCell + axis]), i32[Global.maxCell + axis])) | 0;
  }

  /** Queues the next window. False if there is nothing within the bound outside the present one. */
  private widen(metric: Metric): boolean {
    const { bound } = this.ranking;
    if (this.reach >= bound) return false;
    const { window: searched, searched: window } = this;
    const nextReach = Math.max(this.reach * GROWTH, FIRST_REACH_CELLS * this.store.arena.cellSize);
    this.reach = bound;
    this.frame(metric, window);
    if (searched.holds(window.minX, window.minY, window.maxX, window.maxY)) return false;
    if (nextReach * GROWTH < bound && window.level > 0) {
      this.reach = nextReach;
      this.frame(metric, window);
    }
    this.window = window;
    this.searched = searched;
    this.queueWindow(metric);
    return true;
  }

  /** Fits a window to the cells whose bodies may be within `reach`. */
  private frame({ origin, spread }: Metric, window: Window): void {
    const { cellsPerUnit } = this.store.arena;
    const { overhang } = this;
    // Infinity would make NaN of a spread of 0.
    const reach = Math.min(this.reach * DISTANCE_MARGIN, Number.MAX_VALUE);
    window.minX = this.cellAt((origin.minX + spread.minX * reach - overhang) * cellsPerUnit, 0);
    window.minY = this.cellAt((origin.minY + spread.minY * reach - overhang) * cellsPerUnit, 1);
    window.maxX = this.cellAt((origin.minX + spread.maxX * reach + overhang) * cellsPerUnit, 0);
    window.maxY = this.cellAt((origin.minY + spread.maxY * reach + overhang) * cellsPerUnit, 1);
  }

  private queueWindow(metric: Metric): void {
    const { box, store, overhang } = this;
    const { i32, cellSize } = store.arena;
    // If z counts for every body, a cell ends at the world's floor and ceiling.
    box.is3D = metric.origin.is3D && !store.tables.some(this.isFlatAndWanted);
    box.minZ = (i32[Global.minCell + 2] - 1) * cellSize - overhang;
    box.maxZ = (i32[Global.maxCell + 2] + 2) * cellSize + overhang;
    box.radius = 0;
    this.frontier.clear();
    const { minX, minY, maxX, maxY, level } = this.window;
    const shift = level * 2;
    for (let y = minY >> shift; y <= maxY >> shift; y++) {
      for (let x = minX >> shift; x <= maxX >> shift; x++) this.queue(metric, x, y, level);
    }
  }

  private readonly isFlatAndWanted = (table: Archetype): boolean => table.axes === 2 && this.filter.hasTable(table);

  private queueChildren(metric: Metric, children: number): void {
    const { x, y, level } = this.frontier;
    for (let rest = children; rest !== 0; rest &= rest - 1) {
      this.queue(metric, x * 4 + (lowestBit(rest) & 3), y * 4 + (lowestBit(rest) >> 2), level - 1);
    }
  }

  /** Queues a node for its cells in the window, unless they have been searched or are beyond the bound. */
  private queue(metric: Metric, x: number, y: number, level: number): void {
    const { window, box, overhang } = this;
    const shift = level * 2;
    const minX = Math.max(x << shift, window.minX);
    const minY = Math.max(y << shift, window.minY);
    const maxX = Math.min(~(~x << shift), window.maxX);
    const maxY = Math.min(~(~y << shift), window.maxY);
    if (minX > maxX || minY > maxY || this.searched.holds(minX, minY, maxX, maxY)) return;
    const { cellSize } = this.store.arena;
    box.minX = minX * cellSize - overhang;
    box.minY = minY * cellSize - overhang;
    box.maxX = (maxX + 1) * cellSize + overhang;
    box.maxY = (maxY + 1) * cellSize + overhang;
    metric.measureBox(box);
    const distance = metric.distance / DISTANCE_MARGIN;
    if (distance <= this.ranking.bound) this.frontier.push(distance, level, x, y);
  }
}
