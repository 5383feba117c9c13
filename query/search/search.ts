// The search behind `nearest` and `ray`. One call finds the next batch of results and keeps no other state, so writes
// between calls are safe. Each batch is larger than the last, which keeps the total work linear.
//
// Cells, the entries of a block and the lanes of a cluster are each visited nearest first, up to the ranking's bound.
// They are ordered by estimates that never exceed the true distance. Only the metric's f64 distance decides a result.

import { idAt, isUnloaded } from '../../storage/entities/page.js';
import { Limit } from '../../storage/layout/clusters.js';
import { Block } from '../../storage/layout/grid.js';
import { highBit, locationOf, lowBit, nextLane } from '../../storage/layout/lanes.js';
import { Probe, ProbeFlag, Scratch } from '../../storage/layout/scratch.js';
import type { Store } from '../../storage/store.js';
import type { Filter } from '../shapes/filter.js';
import { CellSearch } from './cell-search.js';
import type { Metric } from './metric.js';
import { Ranking } from './ranking.js';

/** To cover rounding, bodies are widened by this share of a cell, plus this share of the origin's coordinates. */
const MARGIN_CELLS = 2 ** -17;
const MARGIN_SHARE = 2 ** -48;
/** From further out than this, distances overflow the kernels' f32, and so every body is measured. */
const MAX_ORIGIN_CELLS = 2 ** 60;

export class Search {
  readonly results = new Ranking();
  /** Only results after this distance and id count. */
  afterDistance = 0.5;
  afterId = 0.5;
  /** Leaves out the entity in a lane. */
  excludes: ((cluster: number, lane: number) => boolean) | undefined = undefined;
  /** How many of the nearest entities may turn out to be left out, or to rank too early. */
  skipped = 0;
  private readonly store: Store;
  private readonly filter: Filter;
  private readonly cells: CellSearch;
  /** The lanes that last tightened the bound. */
  private bestCluster = 0;
  private bestLow = 0;
  private bestHigh = 0;

  constructor(store: Store, filter: Filter) {
    this.store = store;
    this.filter = filter;
    this.cells = new CellSearch(store, filter, this.results);
  }

  /** Fills `results`, which has been started. */
  run(metric: Metric): void {
    const { cells } = this;
    this.bestLow = this.bestHigh = 0;
    this.load(metric);
    this.openBlock(metric, cells.first(metric));
    this.openBlock(metric, this.filter.space.grid.oversizedRoot);
    for (let root = cells.next(metric); root !== 0; root = cells.next(metric)) this.openBlock(metric, root);
    this.results.finish();
  }

  /** The location of a result in the lanes that last tightened the bound, or 0. Valid only until the next write. */
  locate(id: number): number {
    const { bestCluster, bestLow: low, bestHigh: high } = this;
    for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1))
      if (idAt(this.store.arena, bestCluster, lane) === id) return locationOf(bestCluster, lane);
    return 0;
  }

  /** Hands the filter and the probe to the kernels. */
  load(metric: Metric): void {
    const { scratchI32, scratchF64, cellSize } = this.store.arena;
    const { minX, minY, minZ, radius, is3D } = metric.origin;
    const size = Math.abs(minX) + Math.abs(minY) + Math.abs(minZ) + radius;
    const isNear = size <= cellSize * MAX_ORIGIN_CELLS;
    const margin = isNear ? radius + cellSize * MARGIN_CELLS + size * MARGIN_SHARE : Infinity;
    this.cells.margin = margin;
    scratchF64[Probe.origin / 2] = isNear ? minX : 0;
    scratchF64[Probe.origin / 2 + 1] = isNear ? minY : 0;
    scratchF64[Probe.origin / 2 + 2] = isNear ? minZ : 0;
    scratchF64[Probe.margin / 2] = margin;
    scratchF64[Probe.bound / 2] = this.results.bound;
    scratchI32[Probe.flags] = metric.load(scratchF64) | (is3D ? ProbeFlag.is3D : 0);
    scratchI32[Scratch.aimFlags] = this.filter.flags;
    this.filter.load(scratchI32);
  }

  private openBlock(metric: Metric, block: number): void {
    if (block === 0) return;
    const { i32, kernels } = this.store.arena;
    const holdsClusters = i32[block + Block.height] === 0;
    for (let child = kernels.firstChild(block); child !== 0; child = kernels.nextChild(block)) {
      if (holdsClusters) this.openCluster(metric, child);
      else this.openBlock(metric, child);
    }
  }

  private openCluster(metric: Metric, cluster: number): void {
    const { store, filter } = this;
    const { kernels } = store.arena;
    if ((filter.tables !== undefined || filter.owned) && !filter.hasTable(store.tableOf(cluster))) return;
    if (store.isPersistent && isUnloaded(store.arena.i32, cluster)) return;
    const hasMore = kernels.pickLanes(cluster, this.results.wanted + this.skipped);
    this.rankPicked(metric, cluster);
    if (!hasMore) return;
    kernels.pickWaitingLanes(cluster);
    this.rankPicked(metric, cluster);
  }

  private rankPicked(metric: Metric, cluster: number): void {
    const { store, results } = this;
    const { scratchI32, scratchF64 } = store.arena;
    if (this.excludes !== undefined) this.dropExcluded(cluster);
    const low = scratchI32[Scratch.lanes];
    const high = scratchI32[Scratch.lanes + 1];
    if ((low | high) === 0) return;
    const start = results.end;
    results.reserve(Limit.lanes);
    metric.measureLanes(store, cluster, low, high, this.filter.centers, results);
    if (this.afterDistance >= 0) results.keepAfter(start, this.afterDistance, this.afterId);
    results.tighten();
    if (results.bound === scratchF64[Probe.bound / 2]) return;
    scratchF64[Probe.bound / 2] = results.bound;
    this.bestCluster = cluster;
    this.bestLow = low;
    this.bestHigh = high;
  }

  private dropExcluded(cluster: number): void {
    const { scratchI32 } = this.store.arena;
    let low = scratchI32[Scratch.lanes];
    let high = scratchI32[Scratch.lanes + 1];
    for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
      if (!this.excludes?.(cluster, lane)) continue;
      low &= ~lowBit(lane);
      high &= ~highBit(lane);
    }
    scratchI32[Scratch.lanes] = low;
    scratchI32[Scratch.lanes + 1] = high;
  }
}
