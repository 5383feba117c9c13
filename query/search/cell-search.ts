// Lists the cells that `nearest` or `ray` must look in, roughly from near to far. It stops at the bound: the distance
// beyond which the ranking needs no more results.
//
// It starts with the cell that holds the origin. Then it searches a window around the origin, which grows four times
// wider each round. Within a window it descends the grid nearest first, and skips the cells of earlier windows and the
// squares that lack the wanted tables or categories. It keeps coordinates, never addresses, so a persistent world may
// evict between any two cells.

import { GridNode, Level } from '../../storage/layout/grid.js';
import { lowestBit } from '../../storage/layout/lanes.js';
import { Scratch } from '../../storage/layout/scratch.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import { Need } from '../../storage/space/cold-land.js';
import { childIndex, type Grid } from '../../storage/space/grid.js';
import { reachCells } from '../../storage/space/reach.js';
import type { Store } from '../../storage/store.js';
import { childrenWithMatches } from '../scan/pending-squares.js';
import type { Filter } from '../shapes/filter.js';
import { RoundedBox } from '../shapes/rounded-box.js';
import { Frontier } from './frontier.js';
import type { Metric } from './metric.js';
import type { Ranking } from './ranking.js';

/** Distances are off by rounding, so comparisons with the bound allow this factor. */
const DISTANCE_MARGIN = 1 + 2 ** -30;
const GROWTH = 4;

/** A rectangle of squares of level 0, both ends included. */
class Window {
  minX = 0;
  minY = 0;
  maxX = 0;
  maxY = 0;

  holds(minX: number, minY: number, maxX: number, maxY: number): boolean {
    return minX >= this.minX && minY >= this.minY && maxX <= this.maxX && maxY <= this.maxY;
  }

  overlaps(minX: number, minY: number, maxX: number, maxY: number): boolean {
    return maxX >= this.minX && maxY >= this.minY && minX <= this.maxX && minY <= this.maxY;
  }

  /** Makes it hold and overlap nothing. */
  clear(): void {
    this.minX = this.minY = 2 ** 31 - 1;
    this.maxX = this.maxY = -(2 ** 31);
  }
}

export class CellSearch {
  /** Every body is widened by this much, to cover a swept ball's radius and rounding. */
  margin = 0.5;
  private readonly store: Store;
  private readonly filter: Filter;
  private readonly ranking: Ranking;
  private readonly frontier = new Frontier();
  private readonly box = new RoundedBox();
  private window = new Window();
  /** The window before, all of which has been searched. */
  private searched = new Window();
  /** The cell that `first` returned. */
  private firstX = 0;
  private firstY = 0;
  private firstLevel = 0;
  /** Every body within this distance of the origin is in a cell of the present window. */
  private covered = 0.5;
  /** How far past its cell a body may extend, with the margin. */
  private overhang = 0.5;

  constructor(store: Store, filter: Filter, ranking: Ranking) {
    this.store = store;
    this.filter = filter;
    this.ranking = ranking;
  }

  /** Starts over, and returns the root block of the cell nearest the origin, or 0 if that is empty. */
  first({ origin }: Metric): number {
    const { store } = this;
    const { cellSize, cellsPerUnit } = store.arena;
    const x = origin.minX * cellsPerUnit;
    const y = origin.minY * cellsPerUnit;
    const squareX = this.cellAt(x, 0);
    const squareY = this.cellAt(y, 1);
    store.eviction?.beginSearch();
    this.loadRegion(squareX >> 2, squareY >> 2);
    const { i32 } = store.arena;
    const node = this.grid.lowestNodeAbove(squareX, squareY);
    const level = node === 0 ? 0 : i32[node + GridNode.level] - 1;
    this.firstX = squareX >> (level * 2);
    this.firstY = squareY >> (level * 2);
    this.firstLevel = level;
    const root = node === 0 ? 0 : i32[node + GridNode.roots + childIndex(this.firstX, this.firstY)];
    const width = 1 << (level * 2);
    const offCenter = Math.max(Math.abs(x - (this.firstX + 0.5) * width), Math.abs(y - (this.firstY + 0.5) * width));
    // If no other cell overlaps this one, it covers the search up to its nearest edge. Cells overlap while upkeep
    // divides or merges them, and an empty square may have cells on disk.
    const isAlone = !this.grid.hasOverlaps && (root !== 0 || !store.isPersistent);
    this.overhang = reachCells(store.arena) * cellSize + this.margin;
    this.covered = isAlone ? (width / 2 - offCenter) * cellSize - this.overhang : -1;
    this.frontier.clear();
    this.window.clear();
    return root;
  }

  /** The root block of the next cell, or 0 when there is none. */
  next(metric: Metric): number {
    const { frontier } = this;
    do {
      while (frontier.length > 0) {
        frontier.pop();
        if (frontier.distance > this.ranking.bound) break;
        const { x, y, level } = frontier;
        if (level <= Level.region) this.loadRegion(level === 0 ? x >> 2 : x, level === 0 ? y >> 2 : y);
        if (level > 0) this.queueChildren(metric, x, y, level);
        const root = level <= Level.maxCell && this.isNew(x, y, level) ? this.grid.rootAt(x, y, level) : 0;
        if (root !== 0) return root;
      }
    } while (this.widen(metric));
    return 0;
  }

  private get grid(): Grid {
    return this.filter.space.grid;
  }

  /** Whether a cell there is still to be searched. */
  private isNew(x: number, y: number, level: number): boolean {
    const shift = level * 2;
    const isFirst = x === this.firstX && y === this.firstY && level === this.firstLevel;
    return !isFirst && !this.searched.overlaps(x << shift, y << shift, ~(~x << shift), ~(~y << shift));
  }

  private loadRegion(x: number, y: number): void {
    const { coldLand, eviction } = this.store;
    if (coldLand === undefined || this.filter.resident) return;
    eviction?.shed();
    if (!coldLand.isEmpty) coldLand.load(x, y, Need.pages, this.filter);
  }

  /** The nearest square within the world's bounds. */
  private cellAt(cells: number, axis: number): number {
    const { grid } = this;
    return Math.floor(Math.min(Math.max(cells, grid.minCell(axis)), grid.maxCell(axis))) | 0;
  }

  /** Queues the next window. False if there is nothing within the bound outside the present one. */
  private widen(metric: Metric): boolean {
    const { bound } = this.ranking;
    if (this.covered >= bound) return false;
    // The two objects swap roles: the present window is now searched, and the other is reused for the next.
    const { window: searched, searched: window } = this;
    const nextCovered = Math.max(this.covered * GROWTH, (1 << (this.firstLevel * 2)) * this.store.arena.cellSize);
    this.covered = bound;
    this.frame(metric, window);
    if (searched.holds(window.minX, window.minY, window.maxX, window.maxY)) return false;
    const isWide = Math.max(window.maxX - window.minX, window.maxY - window.minY) >= GROWTH << (this.firstLevel * 2);
    if (nextCovered * GROWTH < bound && isWide) {
      this.covered = nextCovered;
      this.frame(metric, window);
    }
    this.window = window;
    this.searched = searched;
    this.queueWindow(metric);
    return true;
  }

  /** Fits a window to the cells whose bodies may be within `covered`. */
  private frame({ origin, spread }: Metric, window: Window): void {
    const { cellsPerUnit } = this.store.arena;
    const { overhang } = this;
    // Infinity would make NaN of a spread of 0.
    const covered = Math.min(this.covered * DISTANCE_MARGIN, Number.MAX_VALUE);
    window.minX = this.cellAt((origin.minX + spread.minX * covered - overhang) * cellsPerUnit, 0);
    window.minY = this.cellAt((origin.minY + spread.minY * covered - overhang) * cellsPerUnit, 1);
    window.maxX = this.cellAt((origin.minX + spread.maxX * covered + overhang) * cellsPerUnit, 0);
    window.maxY = this.cellAt((origin.minY + spread.maxY * covered + overhang) * cellsPerUnit, 1);
  }

  private queueWindow(metric: Metric): void {
    const { box, store, overhang } = this;
    const { scratchI32, kernels, cellSize } = store.arena;
    // If z counts for every body, a cell ends at the world's floor and ceiling.
    box.is3D = metric.origin.is3D && !store.tables.some(this.isFlatAndWanted);
    box.minZ = (this.grid.minCell(2) - 1) * cellSize - overhang;
    box.maxZ = (this.grid.maxCell(2) + 2) * cellSize + overhang;
    box.radius = 0;
    this.frontier.clear();
    const { minX, minY, maxX, maxY } = this.window;
    scratchI32[Scratch.window] = minX;
    scratchI32[Scratch.window + 1] = minY;
    scratchI32[Scratch.window + 2] = maxX;
    scratchI32[Scratch.window + 3] = maxY;
    const level = kernels.findStartNodes(store.coldLand?.isEmpty === false ? Level.region + 1 : 1);
    const shift = level * 2;
    for (let y = minY >> shift; y <= maxY >> shift; y++) {
      for (let x = minX >> shift; x <= maxX >> shift; x++) this.queueChildren(metric, x, y, level);
    }
  }

  private readonly isFlatAndWanted = (table: Archetype): boolean => table.axes === 2 && this.filter.hasTable(table);

  private queueChildren(metric: Metric, x: number, y: number, level: number): void {
    const { store } = this;
    const children =
      childrenWithMatches(store, x, y, level, this.filter) & store.arena.kernels.childrenInWindow(x, y, level);
    for (let rest = children; rest !== 0; rest &= rest - 1) {
      this.queue(metric, x * 4 + (lowestBit(rest) & 3), y * 4 + (lowestBit(rest) >> 2), level - 1);
    }
  }

  /** Queues a square, unless all of it has been searched or it is beyond the bound. */
  private queue(metric: Metric, x: number, y: number, level: number): void {
    const { box, overhang } = this;
    const shift = level * 2;
    const minX = x << shift;
    const minY = y << shift;
    const maxX = ~(~x << shift);
    const maxY = ~(~y << shift);
    if (this.searched.holds(minX, minY, maxX, maxY)) return;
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
