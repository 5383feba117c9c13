// Overlapping pairs. Each cluster's box finds its neighbours, and the kernel joins the lanes that reach into each.
// All pairs are found and sorted before the first is reported, so a handler may write freely.

import type { Arena } from '../storage/arena.js';
import { nextLane, Run, RunList } from '../storage/lanes.js';
import { Cluster, Flag, Limit, Scratch } from '../storage/layout.js';
import { idAt } from '../storage/page.js';
import type { Store } from '../storage/store.js';
import { Aim } from './aim.js';
import type { Filter } from './filter.js';
import { IdList, sortByKey } from './id-list.js';
import { RunFlag, Scan } from './scan.js';

/** Ranks clusters in a way that outlasts eviction, as their addresses do not. */
function firstIdOf(arena: Arena, cluster: number): number {
  return idAt(
    arena,
    cluster,
    nextLane(arena.i32[cluster + Cluster.occupancyLow], arena.i32[cluster + Cluster.occupancyHigh], 0),
  );
}

class PairFinder {
  readonly firsts = new IdList();
  readonly seconds = new IdList();
  private readonly store: Store;
  private readonly own: Filter;
  /** Undefined when both sides share a filter, so that each two clusters need to meet only once. */
  private readonly other: Filter | undefined;
  private readonly aim = new Aim();
  private readonly scan: Scan;
  private readonly neighbours = new RunList();

  constructor(store: Store, own: Filter, other: Filter | undefined) {
    this.store = store;
    this.own = own;
    this.other = other;
    this.scan = new Scan(store);
  }

  findAll(): void {
    const { store, firsts, seconds } = this;
    const joinAll = (clusters: Int32Array): void => {
      for (const cluster of clusters) this.joinNeighbours(cluster);
    };
    for (const table of store.tables.filter((candidate) => this.own.hasTable(candidate))) {
      if (this.own.resident)
        joinAll(
          store.clusters.list(table).filter((cluster) => !(store.arena.i32[cluster + Cluster.flags] & Flag.unloaded)),
        );
      else store.forEachPart(table, joinAll);
    }
    sortByKey(seconds.ids, firsts.ids, firsts.length);
    sortByKey(firsts.ids, seconds.ids, firsts.length);
  }

  has(first: number, second: number): boolean {
    const { firsts, seconds } = this;
    let start = 0;
    for (let end = firsts.length; start < end; ) {
      const middle = (start + end) >>> 1;
      if ((firsts.ids[middle] - first || seconds.ids[middle] - second) < 0) start = middle + 1;
      else end = middle;
    }
    return start < firsts.length && firsts.ids[start] === first && seconds.ids[start] === second;
  }

  private joinNeighbours(cluster: number): void {
    const { arena } = this.store;
    const { i32, scratchI32 } = arena;
    const { neighbours, own } = this;
    const other = this.other ?? own;
    this.keepLanes(cluster, i32[cluster + Cluster.occupancyLow], i32[cluster + Cluster.occupancyHigh], own, cluster);
    const low = scratchI32[Scratch.lanes];
    const high = scratchI32[Scratch.lanes + 1];
    if ((low | high) === 0) return;
    const firstId = firstIdOf(arena, cluster);
    neighbours.length = 0;
    this.scan.collect(this.aim, other, neighbours, false);

    for (let at = 0; at < neighbours.length; at += Run.words) {
      const neighbour = neighbours.words[at + Run.cluster] & ~RunFlag.all;
      if (this.other === undefined && firstIdOf(arena, neighbour) < firstId) continue;
      this.keepLanes(neighbour, neighbours.words[at + Run.low], neighbours.words[at + Run.high], other, cluster);
      const theirLow = scratchI32[Scratch.lanes];
      const theirHigh = scratchI32[Scratch.lanes + 1];
      if ((theirLow | theirHigh) === 0) continue;
      this.keepLanes(cluster, low, high, own, neighbour);
      const ourLow = scratchI32[Scratch.lanes];
      const ourHigh = scratchI32[Scratch.lanes + 1];
      const laterOnly = this.other === undefined && neighbour === cluster ? 1 : 0;
      arena.kernels.join(
        cluster,
        ourLow,
        ourHigh,
        +own.centers,
        neighbour,
        theirLow,
        theirHigh,
        +other.centers,
        laterOnly,
      );
      this.addJoined(cluster, neighbour);
    }
  }

  /** Answers in `Scratch.lanes` with the lanes that pass a filter and reach into the box of the cluster `target`. */
  private keepLanes(cluster: number, low: number, high: number, filter: Filter, target: number): void {
    const { arena } = this.store;
    this.aim.core.readCluster(arena, target);
    this.aim.load(arena, filter);
    arena.kernels.match(cluster, low, high, cluster === target ? 1 : 0);
  }

  private addJoined(cluster: number, neighbour: number): void {
    const { arena } = this.store;
    const { scratchI32 } = arena;
    const pairedLow = scratchI32[Scratch.lanes];
    const pairedHigh = scratchI32[Scratch.lanes + 1];
    for (
      let lane = nextLane(pairedLow, pairedHigh, 0);
      lane < Limit.lanes;
      lane = nextLane(pairedLow, pairedHigh, lane + 1)
    ) {
      const id = idAt(arena, cluster, lane);
      const low = scratchI32[Scratch.partners + lane * 2];
      const high = scratchI32[Scratch.partners + lane * 2 + 1];
      for (let partner = nextLane(low, high, 0); partner < Limit.lanes; partner = nextLane(low, high, partner + 1)) {
        const partnerId = idAt(arena, neighbour, partner);
        if (partnerId === id) continue;
        const swaps = this.other === undefined && partnerId < id;
        this.firsts.push(swaps ? partnerId : id);
        this.seconds.push(swaps ? id : partnerId);
      }
    }
  }
}

export function forEachPair(
  store: Store,
  own: Filter,
  other: Filter | undefined,
  handler: (a: number, b: number) => void,
): void {
  const foundAt = store.clock.read();
  const finder = new PairFinder(store, own, other);
  finder.findAll();
  const { firsts, seconds } = finder;
  for (let index = 0; index < firsts.length; index++) {
    const first = firsts.ids[index];
    const second = seconds.ids[index];
    // Two entities that each pass both filters were found both ways round.
    if (first > second && finder.has(second, first)) continue;
    const isWritten = store.clock.now !== foundAt;
    if (isWritten && (store.findSurvivor(first, foundAt) === 0 || store.findSurvivor(second, foundAt) === 0)) continue;
    handler(first, second);
  }
}
