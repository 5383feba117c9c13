// Best-first search for `nearest` and `ray`. One call finds the next so many results and keeps nothing but them, so
// writes between calls cannot hurt it; asking for more each time keeps the total work linear.
//
// It starts in the origin's cell and widens in rings: ring n is the 3 x 3 nodes of pyramid level n around the origin,
// less what the rings before it covered. So crossing empty space costs a ring for each factor of four.

import type { Archetype } from '../storage/archetype.js';
import { Global } from '../storage/globals.js';
import { TOP_LEVEL } from '../storage/grid.js';
import { blockAt, childAt, slotOf } from '../storage/index-block.js';
import { countLanes, lowestBit } from '../storage/lanes.js';
import { Block, Cluster, Flag, Lane, Scratch } from '../storage/layout.js';
import { doubleColumn } from '../storage/page.js';
import { Need } from '../storage/pager.js';
import type { Store } from '../storage/store.js';
import { Core } from './core.js';
import type { Filter } from './filter.js';
import { Frontier } from './frontier.js';
import type { Metric } from './metric.js';
import { Ranking } from './ranking.js';

/** What a frontier item is. From 0 up it is a pyramid node of that level, or at 0 a cell. */
const enum Kind {
  cluster = -1,
  block = -2,
  ring = -3,
}

/** Outweighs the rounding of a cell's border in world units. */
const BORDER_CELLS = 2 ** -19;
const MIN_SAMPLE = 12;
const FEW_ENTRIES = 4;

function has3Axes({ axes }: Archetype): boolean {
  return axes === 3;
}

export class Search {
  readonly results = new Ranking();
  /** Only results after this distance and id count. */
  afterDistance = 0.5;
  afterId = 0.5;
  /** Leaves out an entity that is in range, given its id and lane. */
  excludes: ((id: number, cluster: number, lane: number) => boolean) | undefined = undefined;
  private readonly store: Store;
  private readonly filter: Filter;
  private readonly frontier = new Frontier();
  private readonly core = new Core();
  private homeX = 0;
  private homeY = 0;
  private reachCells = 0.5;
  /** Nothing further than this can be among the results. */
  private bound = 0.5;
  private wanted = 0;
  private mayGuess = false;
  private isCutShort = false;
  /** Whether z counts for every body, so that a cell ends at the world's floor and ceiling. */
  private usesZ = false;

  constructor(store: Store, filter: Filter) {
    this.store = store;
    this.filter = filter;
  }

  /**
   * Finds up to `wanted` results, in order. True if there are no others within `maxDistance`.
   * With `mayGuess` it may stop short, at a distance that probably holds enough.
   */
  run(metric: Metric, wanted: number, maxDistance: number, mayGuess: boolean): boolean {
    const { frontier, results } = this;
    const { arena, grid } = this.store;
    this.bound = maxDistance;
    this.wanted = wanted;
    this.mayGuess = mayGuess && metric.isRound;
    this.isCutShort = false;
    this.reachCells = grid.reachCells + BORDER_CELLS;
    this.usesZ = metric.origin.is3D && (this.filter.tables ?? this.store.tables).every(has3Axes);
    this.homeX = this.nearestCell(metric.origin.minX, 0);
    this.homeY = this.nearestCell(metric.origin.minY, 1);
    results.length = 0;
    frontier.clear();
    this.store.pager?.beginSearch();
    metric.load(arena, this.filter);

    this.openBlock(metric, arena.i32[Global.oversizedRoot], 0);
    this.openBlock(metric, this.nodeAt(this.homeX, this.homeY, 0), 0);
    this.queueRing(metric, 0, 0, 0);
    while (frontier.length > 0) {
      frontier.pop();
      if (frontier.distance > this.bound) break;
      if (frontier.kind === Kind.cluster) this.openCluster(metric, frontier.x);
      else if (frontier.kind === Kind.block) this.openBlock(metric, frontier.x, frontier.y);
      else if (frontier.kind === Kind.ring) this.openRing(metric, frontier.x);
      else this.openNode(metric, frontier.x, frontier.y, frontier.kind);
    }
    const isComplete = !this.isCutShort && results.length < wanted;
    results.keepFirst(wanted);
    return isComplete;
  }

  forEachBlock(visit: (block: number) => void): void {
    this.frontier.forEachItem((kind, address) => {
      if (kind === Kind.block) visit(address);
      else if (kind === Kind.cluster) visit(blockAt(this.store.arena.i32[address + Cluster.indexSlot]));
    });
  }

  private nodeAt(x: number, y: number, level: number): number {
    this.store.pager?.shed(this);
    return this.store.nodeAt(x, y, level, this.filter.resident ? Need.resident : Need.pages);
  }

  private nearestCell(coordinate: number, axis: number): number {
    const { i32, cellsPerUnit } = this.store.arena;
    const cell = Math.floor(coordinate * cellsPerUnit);
    const min = i32[Global.minCell + axis];
    const max = i32[Global.maxCell + axis];
    return cell < min ? min : cell > max ? max : cell | 0;
  }

  /** Queues a ring, which lies outside the nodes of `innerLevel` that are within `innerSpan` of the origin's. */
  private queueRing(metric: Metric, level: number, innerLevel: number, innerSpan: number): void {
    const { i32, cellSize } = this.store.arena;
    const { reachCells } = this;
    const width = 1 << (innerLevel * 2);
    const minX = ((this.homeX >> (innerLevel * 2)) - innerSpan) * width;
    const minY = ((this.homeY >> (innerLevel * 2)) - innerSpan) * width;
    const endX = minX + (innerSpan * 2 + 1) * width;
    const endY = minY + (innerSpan * 2 + 1) * width;
    const { minX: x, minY: y } = metric.origin;
    // A side with no cell beyond it is no way out.
    metric.measureExit(
      minX > i32[Global.minCell] ? x - (minX + reachCells) * cellSize : Infinity,
      minY > i32[Global.minCell + 1] ? y - (minY + reachCells) * cellSize : Infinity,
      endX <= i32[Global.maxCell] ? (endX - reachCells) * cellSize - x : Infinity,
      endY <= i32[Global.maxCell + 1] ? (endY - reachCells) * cellSize - y : Infinity,
    );
    if (metric.distance <= this.bound && metric.distance < Infinity)
      this.frontier.push(metric.distance, Kind.ring, level, 0);
  }

  private openRing(metric: Metric, level: number): void {
    // The top level is four nodes wide, and has no ring after it.
    const span = level === TOP_LEVEL ? 3 : 1;
    for (let dy = -span; dy <= span; dy++) {
      for (let dx = -span; dx <= span; dx++) {
        if (level > 0 || dx !== 0 || dy !== 0)
          this.queueNode(metric, (this.homeX >> (level * 2)) + dx, (this.homeY >> (level * 2)) + dy, level);
      }
    }
    if (level < TOP_LEVEL) this.queueRing(metric, level + 1, level, 1);
  }

  private queueNode(metric: Metric, x: number, y: number, level: number): void {
    if (x !== (x | 0) || y !== (y | 0)) return;
    const { core, reachCells } = this;
    const { i32, cellSize } = this.store.arena;
    const width = 1 << (level * 2);
    core.minX = (x * width - reachCells) * cellSize;
    core.minY = (y * width - reachCells) * cellSize;
    core.maxX = ((x + 1) * width + reachCells) * cellSize;
    core.maxY = ((y + 1) * width + reachCells) * cellSize;
    core.radius = 0;
    core.minZ = (i32[Global.minCell + 2] - 1) * cellSize;
    core.maxZ = (i32[Global.maxCell + 2] + 2) * cellSize;
    core.is3D = this.usesZ;
    metric.measureBox(core);
    if (metric.distance <= this.bound) this.frontier.push(metric.distance, level, x, y);
  }

  private openNode(metric: Metric, x: number, y: number, level: number): void {
    const node = this.nodeAt(x, y, level);
    if (level === 0) {
      this.openBlock(metric, node, 0);
      return;
    }
    const shift = (level - 1) * 2;
    for (let children = node; children !== 0; children &= children - 1) {
      const childX = x * 4 + (lowestBit(children) & 3);
      const childY = y * 4 + (lowestBit(children) >> 2);
      const isInEarlierRing =
        Math.abs(childX - (this.homeX >> shift)) <= 1 && Math.abs(childY - (this.homeY >> shift)) <= 1;
      if (!isInEarlierRing) this.queueNode(metric, childX, childY, level - 1);
    }
  }

  /** Queues the entries of a block that are in range, but for those in `queued`. */
  private openBlock(metric: Metric, block: number, queued: number): void {
    if (block === 0) return;
    const { arena } = this.store;
    const { i32 } = arena;
    // While nothing bounds the search, a crowded block first offers just the entries that hold the origin.
    const isProbe =
      this.mayGuess && queued === 0 && this.frontier.distance === 0 && i32[block + Block.count] > FEW_ENTRIES;
    metric.narrow(arena, 0, isProbe ? 0 : this.bound);
    let entries = arena.kernels.admitEntries(block) & ~queued;
    if (isProbe && entries !== 0) this.frontier.push(Number.MIN_VALUE, Kind.block, block, entries);
    else if (isProbe) {
      metric.narrow(arena, 0, this.bound);
      entries = arena.kernels.admitEntries(block);
    }
    const kind = i32[block + Block.height] > 0 ? Kind.block : Kind.cluster;
    for (; entries !== 0; entries &= (entries - 1) | 0) {
      const slot = slotOf(block, lowestBit(entries));
      this.core.readEntry(arena, slot);
      metric.measureBox(this.core);
      if (metric.distance <= this.bound) this.frontier.push(metric.distance, kind, childAt(i32, slot), 0);
    }
  }

  private openCluster(metric: Metric, cluster: number): void {
    const { store, results } = this;
    const { arena } = store;
    const { i32, scratchI32 } = arena;
    const table = store.tableOf(cluster);
    if (!this.filter.hasTable(table)) return;
    const occupiedLow = i32[cluster + Cluster.occupancyLow];
    const occupiedHigh = i32[cluster + Cluster.occupancyHigh];
    // The margins that make the kernel's answer safe are too small for a giant, so its lanes are all measured.
    const oversized = (i32[cluster + Cluster.flags] & Flag.oversized) !== 0;
    if (this.mayGuess && !oversized) this.guessBound(metric, cluster, countLanes(occupiedLow, occupiedHigh));
    metric.narrow(arena, cluster, this.bound);
    arena.kernels.match(cluster, occupiedLow, occupiedHigh, oversized ? 1 : 0);

    const low = scratchI32[Scratch.lanes];
    const high = scratchI32[Scratch.lanes + 1];
    if ((low | high) === 0) return;
    const before = results.length;
    metric.measureLanes(arena, table, cluster, low, high, this.filter.centers);
    this.addResults(cluster, low, 0);
    this.addResults(cluster, high, 32);
    // Sorting is worth it once it gives a first bound, and then whenever the list has doubled.
    const isDue =
      this.isCutShort && this.wanted > 1 ? results.length >= this.wanted * 2 : results.length >= this.wanted;
    if (isDue && results.length > before) {
      results.keepFirst(this.wanted);
      this.bound = results.distances[this.wanted - 1];
      this.isCutShort = true;
    }
  }

  /** Takes the measured lanes of one word of a set that are in range. */
  private addResults(cluster: number, lanes: number, firstLane: number): void {
    const { i32, f64, scratchF64 } = this.store.arena;
    const { bound, afterDistance, excludes, results } = this;
    const ids = doubleColumn(i32, cluster, Lane.id);
    for (let rest = lanes; rest !== 0; rest &= (rest - 1) | 0) {
      const lane = firstLane + lowestBit(rest);
      const distance = scratchF64[Scratch.distances / 2 + lane];
      if (!(distance <= bound && distance >= afterDistance)) continue;
      const id = f64[ids + lane];
      if ((distance === afterDistance && id <= this.afterId) || excludes?.(id, cluster, lane)) continue;
      results.push(id, distance);
    }
  }

  /** A close first bound lets the kernel discard most lanes. A handful of entities says too little about density. */
  private guessBound(metric: Metric, cluster: number, population: number): void {
    if (population < MIN_SAMPLE) return;
    this.mayGuess = false;
    this.core.readCluster(this.store.arena, cluster);
    const guess = this.frontier.distance + metric.guessReach(this.core, population, this.wanted);
    if (!(guess < this.bound)) return;
    this.bound = guess;
    this.isCutShort = true;
    this.results.dropBeyond(guess);
  }
}
