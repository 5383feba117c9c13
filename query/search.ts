// Best-first search for `nearest` and `ray`. One call finds the next so many results and keeps nothing but them, so
// writes between calls cannot hurt it; asking for more each time keeps the total work linear.
//
// It starts in the origin's cell and widens in rings: ring n is the 3 x 3 nodes of pyramid level n around the origin,
// less what the rings before it covered. So crossing empty space costs a ring for each factor of four.

import { Global } from '../storage/globals.js';
import { TOP_LEVEL } from '../storage/grid.js';
import { childAt, slotOf, slotWord } from '../storage/index-block.js';
import { countLanes, lowestBit, nextLane } from '../storage/lanes.js';
import { Block, BlockColumn, Cluster, Flag, Limit, Scratch } from '../storage/layout.js';
import { idAt } from '../storage/page.js';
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
    this.mayGuess = mayGuess;
    this.isCutShort = false;
    this.reachCells = grid.reachCells + BORDER_CELLS;
    this.homeX = this.nearestCell(metric.origin.minX, 0);
    this.homeY = this.nearestCell(metric.origin.minY, 1);
    results.length = 0;
    frontier.clear();
    metric.load(arena, this.filter);

    this.openBlock(metric, arena.i32[Global.oversizedRoot]);
    this.openBlock(metric, this.nodeAt(this.homeX, this.homeY, 0));
    this.queueRing(metric, 0, 0, 0);
    while (frontier.length > 0) {
      frontier.pop();
      if (frontier.distance > this.bound) break;
      if (frontier.kind === Kind.cluster) this.openCluster(metric, frontier.x);
      else if (frontier.kind === Kind.block) this.openBlock(metric, frontier.x);
      else if (frontier.kind === Kind.ring) this.openRing(metric, frontier.x);
      else this.openNode(metric, frontier.x, frontier.y, frontier.kind);
    }
    const isComplete = !this.isCutShort && results.length < wanted;
    results.keepFirst(wanted);
    return isComplete;
  }

  private nodeAt(x: number, y: number, level: number): number {
    return this.store.nodeAt(x, y, level, this.filter.resident ? Need.resident : Need.pages);
  }

  private nearestCell(coordinate: number, axis: number): number {
    const { i32, cellsPerUnit } = this.store.arena;
    const cell = Math.floor(coordinate * cellsPerUnit);
    const min = i32[Global.minCell + axis];
    const max = i32[Global.maxCell + axis];
    return cell < min ? min : cell > max ? max : cell | 0;
  }

  /** Measures all that the cells from `min` up to, but not including, `end` can hold. */
  private measureCells(metric: Metric, minX: number, minY: number, endX: number, endY: number): void {
    const { core, reachCells } = this;
    const { cellSize } = this.store.arena;
    core.minX = (minX - reachCells) * cellSize;
    core.minY = (minY - reachCells) * cellSize;
    core.maxX = (endX + reachCells) * cellSize;
    core.maxY = (endY + reachCells) * cellSize;
    core.radius = 0;
    core.is3D = false;
    metric.measureBox(core);
  }

  /** Queues a ring, which lies outside the nodes of `innerLevel` that are within `innerSpan` of the origin's. */
  private queueRing(metric: Metric, level: number, innerLevel: number, innerSpan: number): void {
    const { i32 } = this.store.arena;
    const width = 1 << (innerLevel * 2);
    const x = this.homeX >> (innerLevel * 2);
    const y = this.homeY >> (innerLevel * 2);
    const minX = i32[Global.minCell];
    const minY = i32[Global.minCell + 1];
    const endX = i32[Global.maxCell] + 1;
    const endY = i32[Global.maxCell + 1] + 1;
    let nearest = Number.NaN;
    for (let side = 0; side < 4; side++) {
      const fromX = side === 0 ? (x + innerSpan + 1) * width : minX;
      const fromY = side === 1 ? (y + innerSpan + 1) * width : minY;
      const toX = side === 2 ? (x - innerSpan) * width : endX;
      const toY = side === 3 ? (y - innerSpan) * width : endY;
      if (fromX >= toX || fromY >= toY) continue;
      this.measureCells(metric, fromX, fromY, toX, toY);
      if (metric.distance <= this.bound && !(metric.distance >= nearest)) nearest = metric.distance;
    }
    if (nearest <= this.bound) this.frontier.push(nearest, Kind.ring, level, 0);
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
    const width = 1 << (level * 2);
    this.measureCells(metric, x * width, y * width, (x + 1) * width, (y + 1) * width);
    if (metric.distance <= this.bound) this.frontier.push(metric.distance, level, x, y);
  }

  private openNode(metric: Metric, x: number, y: number, level: number): void {
    const node = this.nodeAt(x, y, level);
    if (level === 0) {
      this.openBlock(metric, node);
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

  private openBlock(metric: Metric, block: number): void {
    if (block === 0) return;
    const { arena } = this.store;
    const { i32 } = arena;
    const kind = i32[block + Block.height] > 0 ? Kind.block : Kind.cluster;
    for (let slot = slotOf(block, 0), end = slot + i32[block + Block.count]; slot < end; slot++) {
      if (
        !this.filter.admits(
          i32[slotWord(i32, slot, BlockColumn.tables)],
          i32[slotWord(i32, slot, BlockColumn.categories)],
        )
      )
        continue;
      this.core.readEntry(arena, slot);
      metric.measureBox(this.core);
      if (metric.distance <= this.bound) this.frontier.push(metric.distance, kind, childAt(i32, slot), 0);
    }
  }

  private openCluster(metric: Metric, cluster: number): void {
    const { store, core, results } = this;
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
    const before = results.length;
    for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
      core.readMatched(arena, table, cluster, lane, this.filter.centers);
      metric.measureBody(core);
      const { distance } = metric;
      if (!(distance <= this.bound && distance >= this.afterDistance)) continue;
      const id = idAt(arena, cluster, lane);
      if ((distance === this.afterDistance && id <= this.afterId) || this.excludes?.(id, cluster, lane)) continue;
      results.push(id, distance);
    }
    // Sorting is worth it once it gives a first bound, and then whenever the list has doubled.
    const isDue =
      this.isCutShort && this.wanted > 1 ? results.length >= this.wanted * 2 : results.length >= this.wanted;
    if (isDue && results.length > before) {
      results.keepFirst(this.wanted);
      this.bound = results.distances[this.wanted - 1];
      this.isCutShort = true;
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
