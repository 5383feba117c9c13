// Finds lanes for arriving entities, one or many at a time, and makes the filing tree grow as they need.

import { entityCount, freeLane } from '../entities/page.js';
import { Cluster, Flag, Limit, Run } from '../layout/clusters.js';
import { Block, BlockColumn } from '../layout/grid.js';
import { locationOf, nextLane, RunList } from '../layout/lanes.js';
import type { Arena } from '../memory/arena.js';
import type { Heap } from '../memory/heap.js';
import type { Archetype } from '../schema/archetype.js';
import type { Clusters } from './clusters.js';
import { FilingTree, Node } from './filing-tree.js';
import { blockAt, entryWord } from './index-block.js';
import { SPOTS } from './place.js';
import type { RepairQueue } from './repair-queue.js';
import type { Spaces } from './spaces.js';
import { Arrival, Arrivals, MIN_HOME_SPOTS, packSpot } from './spots.js';

/** A bulk load leaves room in each page, or the first tick of motion would split a good part of them. */
const LOAD_COUNT = 60;
/** The first capacity of a leaf that comes from a split. More entities will follow, so it skips the smallest sizes. */
const HALF_CAPACITY = 16;

export class Filing extends FilingTree {
  private readonly clusters: Clusters;
  private readonly oneArrival = new Arrivals(1, 3);
  private readonly oneRun = new RunList();

  constructor(arena: Arena, heap: Heap, spaces: Spaces, clusters: Clusters, queue: RepairQueue) {
    super(arena, heap, spaces, queue);
    this.clusters = clusters;
  }

  /** Occupies a lane for `place` in its `leaf` or in what replaces it, and returns its location. Throws OUT_OF_MEMORY. */
  claim(table: Archetype, leaf: number): number {
    const { i32 } = this.arena;
    const lane = leaf === 0 ? -1 : freeLane(i32, leaf);
    if (lane >= 0) {
      i32[leaf + Cluster.occupancyLow + (lane >> 5)] |= 1 << lane;
      return locationOf(leaf, lane);
    }
    const { oneArrival, oneRun } = this;
    const { spot } = this.place;
    oneArrival.words[Arrival.spotXY] = packSpot(spot[0], spot[1]);
    oneArrival.spotsZ[0] = spot[2];
    oneRun.length = 0;
    this.claimMany(table, oneArrival, 0, Arrival.words, oneRun);
    return locationOf(oneRun.words[Run.cluster], nextLane(oneRun.words[Run.low], oneRun.words[Run.high], 0));
  }

  /**
   * Occupies lanes for arrivals in the partition of `place`, adds them to `runs`, and sorts the arrivals into the same
   * order. On OUT_OF_MEMORY, `runs` holds what was claimed so far.
   */
  claimMany(table: Archetype, arrivals: Arrivals, start: number, end: number, runs: RunList): void {
    this.depths[0] = this.depths[1] = this.depths[2] = 0;
    this.place.reserveRoot(table);
    this.file(table, 0, arrivals, start, end, runs);
  }

  /** Whether the cluster's page is larger than a new leaf in its place would start with. */
  hasGrown(table: Archetype, cluster: number): boolean {
    if (this.arena.i32[cluster + Cluster.capacity] > HALF_CAPACITY) return true;
    this.place.locateCluster(cluster);
    return this.readLink(table, 0) === cluster;
  }

  private file(table: Archetype, link: number, arrivals: Arrivals, start: number, end: number, runs: RunList): void {
    if (start === end) return;
    let child = this.readLink(table, link);
    if (!(child & Node.tag)) {
      const present = child === 0 ? 0 : entityCount(this.arena.i32, child);
      const fits = present + (end - start) / Arrival.words <= (child === 0 ? LOAD_COUNT : Limit.lanes);
      const axis = fits ? -1 : this.chooseAxis(table, child, arrivals, start, end);
      if (axis < 0) {
        this.fillLeaf(table, link, arrivals, start, end, runs);
        return;
      }
      child = this.split(table, link, axis);
    }
    const node = child - Node.tag;
    const axis = this.arena.i32[node + Node.axis];
    const middle = arrivals.partition(start, end, axis, this.arena.i32[node + Node.bit]);
    this.depths[axis]++;
    this.file(table, node + Node.children, arrivals, start, middle, runs);
    this.file(table, node + Node.children + 1, arrivals, middle, end, runs);
    this.depths[axis]--;
  }

  /**
   * The axis along which the leaf's entities and the arrivals spread furthest, or -1 if they are too close to split.
   */
  private chooseAxis(table: Archetype, leaf: number, arrivals: Arrivals, start: number, end: number): number {
    const { i32, f32 } = this.arena;
    let best = -1;
    let bestSpread = MIN_HOME_SPOTS;
    for (let axis = 0; axis < table.axes; axis++) {
      let spread = arrivals.spreadOf(start, end, axis);
      if (leaf !== 0) {
        const entry = i32[leaf + Cluster.indexEntry];
        const width = this.place.widthCells(axis);
        const arrival = (this.place.key[axis] + arrivals.spotOf(start, axis) / SPOTS) * width;
        const relative = arrival - i32[blockAt(entry) + Block.cell + axis];
        const min = Math.min(f32[entryWord(entry, BlockColumn.min + axis)], relative);
        const max = Math.max(f32[entryWord(entry, BlockColumn.max + axis)], relative);
        spread = Math.max(spread, ((max - min) / width) * SPOTS);
      }
      spread = Math.min(spread, SPOTS >> this.depths[axis]);
      if (spread > bestSpread) {
        best = axis;
        bestSpread = spread;
      }
    }
    return best;
  }

  /**
   * Adds arrivals to a leaf. If they are too close to split and fill its page, it is retired and a new one is started.
   */
  private fillLeaf(
    table: Archetype,
    link: number,
    arrivals: Arrivals,
    start: number,
    end: number,
    runs: RunList,
  ): void {
    for (let remaining = (end - start) / Arrival.words; remaining > 0; ) {
      let leaf = this.readLink(table, link);
      let present = leaf === 0 ? Limit.lanes : entityCount(this.arena.i32, leaf);
      if (present === Limit.lanes) {
        const full = leaf;
        for (let axis = 0; axis < table.axes; axis++) this.place.spot[axis] = arrivals.spotOf(start, axis);
        leaf = this.clusters.create(
          table,
          this.place,
          this.depths,
          link !== 0 && remaining === 1 ? HALF_CAPACITY : remaining,
        );
        if (full !== 0) this.arena.i32[full + Cluster.flags] |= Flag.retired | Flag.overflow;
        this.writeLink(table, link, leaf);
        present = 0;
      }
      const count = Math.min(remaining, Limit.lanes - present);
      if (present + count > this.arena.i32[leaf + Cluster.capacity]) this.clusters.grow(table, leaf, present + count);
      occupy(this.arena.i32, leaf, count, runs);
      remaining -= count;
    }
  }
}

/** Takes the cluster's lowest `count` free lanes. */
function occupy(i32: Int32Array, cluster: number, count: number, runs: RunList): void {
  let freeLow = ~i32[cluster + Cluster.occupancyLow];
  let freeHigh = ~i32[cluster + Cluster.occupancyHigh];
  const isNew = (freeLow & freeHigh) === -1;
  if (isNew) {
    freeLow = count < 32 ? -1 << count : 0;
    freeHigh = count <= 32 ? -1 : -2 << (count - 33);
  }
  for (let taken = 0; !isNew && taken < count; taken++) {
    if (freeLow !== 0) freeLow &= freeLow - 1;
    else freeHigh &= freeHigh - 1;
  }
  runs.push(cluster, ~freeLow ^ i32[cluster + Cluster.occupancyLow], ~freeHigh ^ i32[cluster + Cluster.occupancyHigh]);
  i32[cluster + Cluster.occupancyLow] = ~freeLow;
  i32[cluster + Cluster.occupancyHigh] = ~freeHigh;
}
