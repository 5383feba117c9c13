// Chooses the cluster for an arriving entity. Each partition has a binary tree that halves it until no part holds
// more than a page; a leaf is one cluster, and the part is its home. An entity that leaves its home is filed again, so
// cluster boxes stay tight under motion.
//
// Between ticks no entity may lose its lane. So a full leaf is not divided: it is retired, with its entities in place,
// and upkeep files them into the two halves that replace it.

import type { Archetype } from './archetype.js';
import type { Arena } from './arena.js';
import { Arrival, MIN_HOME_SPOTS, partition, spotOf, spreadOf, writeArrival } from './arrivals.js';
import type { Clusters } from './clusters.js';
import { Global } from './globals.js';
import { type Heap, POOL_CHUNK_WORDS } from './heap.js';
import { blockAt, slotWord } from './index-block.js';
import { locationOf, lowestBit, nextLane, Run, RunList } from './lanes.js';
import { Block, BlockColumn, Cluster, Flag, Limit } from './layout.js';
import { entityCount } from './page.js';
import { Place, SPOT_BITS, SPOTS } from './place.js';
import type { RepairQueue } from './repair-queue.js';

/** A link is the word that holds a child: 0, a cluster, or a node's address plus `tag`. Link 0 is the root's. */
const enum Node {
  axis = 0,
  /** The bit of a spot that chooses the child. */
  bit = 1,
  children = 2,
  words = 4,
  tag = 1,
}

/** A bulk load leaves room in each page, or the first tick of motion would split a good part of them. */
const LOAD_COUNT = 60;
/** A subtree with this few entities becomes one leaf again; the gap to a full page keeps it from splitting at once. */
const MERGE_COUNT = 44;
/** A leaf below the root is part of a crowd, so its page skips the smallest sizes. */
const HALF_CAPACITY = 16;

export class Filing {
  /** The partition that the next call works on. */
  readonly place: Place;
  private readonly arena: Arena;
  private readonly heap: Heap;
  private readonly clusters: Clusters;
  private readonly queue: RepairQueue;
  /** How often the current node's part has been halved along each axis. */
  private readonly depths = new Int32Array(3);
  private readonly oneArrival = new Int32Array(Arrival.words);
  private readonly oneRun = new RunList();

  constructor(arena: Arena, heap: Heap, clusters: Clusters, queue: RepairQueue) {
    this.arena = arena;
    this.heap = heap;
    this.clusters = clusters;
    this.queue = queue;
    this.place = new Place(arena);
  }

  /** The cluster whose home holds `place`, or 0. */
  findLeaf(table: Archetype): number {
    const { i32 } = this.arena;
    let child = this.readLink(table, 0);
    while (child & Node.tag) child = i32[this.linkTowardsSpot(child)];
    return child;
  }

  /** Occupies a lane for `place` in its `leaf` or in what replaces it, and returns its location. Throws OUT_OF_MEMORY. */
  claim(table: Archetype, leaf: number): number {
    const { i32 } = this.arena;
    if (leaf !== 0) {
      const freeLow = ~i32[leaf + Cluster.occupancyLow];
      const freeHigh = ~i32[leaf + Cluster.occupancyHigh];
      const lane = freeLow !== 0 ? lowestBit(freeLow) : freeHigh !== 0 ? 32 + lowestBit(freeHigh) : Limit.lanes;
      if (lane < i32[leaf + Cluster.capacity]) {
        i32[leaf + Cluster.occupancyLow + (lane >> 5)] |= 1 << lane;
        return locationOf(leaf, lane);
      }
    }
    const { oneArrival, oneRun } = this;
    const { spot } = this.place;
    writeArrival(oneArrival, 0, spot[0], spot[1], spot[2], 0);
    oneRun.length = 0;
    this.claimMany(table, oneArrival, 0, Arrival.words, oneRun);
    return locationOf(oneRun.words[Run.cluster], nextLane(oneRun.words[Run.low], oneRun.words[Run.high], 0));
  }

  /**
   * Occupies lanes for arrivals in the partition of `place`, adds them to `runs`, and sorts the arrivals into the same
   * order. On OUT_OF_MEMORY, `runs` holds what was claimed so far.
   */
  claimMany(table: Archetype, arrivals: Int32Array, start: number, end: number, runs: RunList): void {
    this.depths[0] = this.depths[1] = this.depths[2] = 0;

    this.place.partitionsOf(table).reserve(1);
    this.file(table, 0, arrivals, start, end, runs);
  }

  /**
   * Links a loaded cluster back in, whose home is the spot's part of `place` halved `depths` times. False if the tree
   * has no room for just that home. Throws OUT_OF_MEMORY.
   */
  adopt(table: Archetype, cluster: number, depths: Int32Array): boolean {
    const reached = this.depths.fill(0);
    this.place.partitionsOf(table).reserve(1);
    // A tree is never deeper than this, and must not be left with half a branch.
    this.heap.require(3 * SPOT_BITS * Node.words + POOL_CHUNK_WORDS);
    for (let link = 0; ; ) {
      let child = this.readLink(table, link);
      if (child === 0) {
        let axis = -1;
        for (let other = 0; other < 3; other++) {
          if (reached[other] < depths[other] && (axis < 0 || reached[other] < reached[axis])) axis = other;
        }
        if (axis < 0) {
          this.writeLink(table, link, cluster);
          return true;
        }
        child = this.split(table, link, axis);
      }
      if (!(child & Node.tag)) return false;
      const axis = this.arena.i32[child - Node.tag + Node.axis];
      if (reached[axis]++ === depths[axis]) return false;
      link = this.linkTowardsSpot(child);
    }
  }

  /** Takes a cluster out of the tree, and prunes what that leaves empty. */
  unlink(table: Archetype, cluster: number): void {
    const { i32 } = this.arena;
    if (i32[cluster + Cluster.flags] & Flag.retired) return;
    i32[cluster + Cluster.flags] |= Flag.retired;
    this.place.locateCluster(cluster);
    this.prune(table, 0);
  }

  /** Retires the largest subtree around a cluster that would fit one page with room to spare. False if there is none. */
  merge(table: Archetype, cluster: number): boolean {
    this.place.locateCluster(cluster);
    for (let link = 0, child = this.readLink(table, 0); child & Node.tag; child = this.arena.i32[link]) {
      if (this.countUpTo(child, MERGE_COUNT) <= MERGE_COUNT) {
        this.retireSubtree(child);
        this.writeLink(table, link, 0);
        return true;
      }
      link = this.linkTowardsSpot(child);
    }
    return false;
  }

  private file(table: Archetype, link: number, arrivals: Int32Array, start: number, end: number, runs: RunList): void {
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
    const middle = partition(arrivals, start, end, axis, this.arena.i32[node + Node.bit]);
    this.depths[axis]++;
    this.file(table, node + Node.children, arrivals, start, middle, runs);
    this.file(table, node + Node.children + 1, arrivals, middle, end, runs);
    this.depths[axis]--;
  }

  /** The axis along which the leaf's entities and the arrivals spread furthest, or -1 if halving would not part them. */
  private chooseAxis(table: Archetype, leaf: number, arrivals: Int32Array, start: number, end: number): number {
    const { i32, f32 } = this.arena;
    let best = -1;
    let bestSpread = MIN_HOME_SPOTS;
    for (let axis = 0; axis < table.axes; axis++) {
      let spread = spreadOf(arrivals, start, end, axis);
      if (leaf !== 0) {
        const slot = i32[leaf + Cluster.indexSlot];
        const width = this.place.widthCells(axis);
        const arrival = (this.place.key[axis] + spotOf(arrivals, start, axis) / SPOTS) * width;
        const relative = arrival - i32[blockAt(slot) + Block.cell + axis];
        const min = Math.min(f32[slotWord(i32, slot, BlockColumn.min + axis)], relative);
        const max = Math.max(f32[slotWord(i32, slot, BlockColumn.max + axis)], relative);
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

  private split(table: Archetype, link: number, axis: number): number {
    const node = this.heap.takePooled(Global.freeNodes, Node.words, Node.children);
    const leaf = this.readLink(table, link);
    this.retireSubtree(leaf);
    const { i32 } = this.arena;
    i32[node + Node.axis] = axis;
    i32[node + Node.bit] = SPOT_BITS - 1 - this.depths[axis];
    i32[node + Node.children] = i32[node + Node.children + 1] = 0;
    this.writeLink(table, link, node + Node.tag);
    return node + Node.tag;
  }

  /** More than a page of arrivals gets here only if they cannot be parted; each page that fills up is set aside. */
  private fillLeaf(
    table: Archetype,
    link: number,
    arrivals: Int32Array,
    start: number,
    end: number,
    runs: RunList,
  ): void {
    for (let remaining = (end - start) / Arrival.words; remaining > 0; ) {
      let leaf = this.readLink(table, link);
      let present = leaf === 0 ? Limit.lanes : entityCount(this.arena.i32, leaf);
      if (present === Limit.lanes) {
        const full = leaf;
        for (let axis = 0; axis < 3; axis++) this.place.spot[axis] = spotOf(arrivals, start, axis);
        leaf = this.clusters.create(
          table,
          this.place,
          this.depths,
          link === 0 ? remaining : Math.max(remaining, HALF_CAPACITY),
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

  /** Unlinks the leaf at the spot. True if nothing is left under `link`. */
  private prune(table: Archetype, link: number): boolean {
    const { i32 } = this.arena;
    const child = this.readLink(table, link);
    if (child & Node.tag) {
      const node = child - Node.tag;
      if (!this.prune(table, this.linkTowardsSpot(child))) return false;
      if ((i32[node + Node.children] | i32[node + Node.children + 1]) !== 0) return false;
      this.heap.returnPooled(Global.freeNodes, node, Node.children);
    }
    this.writeLink(table, link, 0);
    return true;
  }

  /** Stops early once the count is past `limit`. */
  private countUpTo(child: number, limit: number): number {
    const { i32 } = this.arena;
    if (!(child & Node.tag)) return child === 0 ? 0 : entityCount(i32, child);
    const children = child - Node.tag + Node.children;
    const first = this.countUpTo(i32[children], limit);
    return first > limit ? first : first + this.countUpTo(i32[children + 1], limit - first);
  }

  private retireSubtree(child: number): void {
    const { i32 } = this.arena;
    if (child & Node.tag) {
      const node = child - Node.tag;
      this.retireSubtree(i32[node + Node.children]);
      this.retireSubtree(i32[node + Node.children + 1]);
      this.heap.returnPooled(Global.freeNodes, node, Node.children);
    } else if (child !== 0) {
      i32[child + Cluster.flags] |= Flag.retired;
      this.queue.add(child);
    }
  }

  private linkTowardsSpot(child: number): number {
    const { i32 } = this.arena;
    const node = child - Node.tag;
    return node + Node.children + ((this.place.spot[i32[node + Node.axis]] >> i32[node + Node.bit]) & 1);
  }

  private readLink(table: Archetype, link: number): number {
    const { place } = this;
    return link !== 0
      ? this.arena.i32[link]
      : place.partitionsOf(table).get(place.key[0], place.key[1], place.layerKey);
  }

  private writeLink(table: Archetype, link: number, child: number): void {
    const { place } = this;
    if (link !== 0) this.arena.i32[link] = child;
    else if (child !== 0) place.partitionsOf(table).set(place.key[0], place.key[1], place.layerKey, child);
    else place.partitionsOf(table).delete(place.key[0], place.key[1], place.layerKey);
  }
}

/** Takes the cluster's lowest `count` free lanes. */
function occupy(i32: Int32Array, cluster: number, count: number, runs: RunList): void {
  let freeLow = ~i32[cluster + Cluster.occupancyLow];
  let freeHigh = ~i32[cluster + Cluster.occupancyHigh];
  for (let taken = 0; taken < count; taken++) {
    if (freeLow !== 0) freeLow &= freeLow - 1;
    else freeHigh &= freeHigh - 1;
  }
  runs.push(cluster, ~freeLow ^ i32[cluster + Cluster.occupancyLow], ~freeHigh ^ i32[cluster + Cluster.occupancyHigh]);
  i32[cluster + Cluster.occupancyLow] = ~freeLow;
  i32[cluster + Cluster.occupancyHigh] = ~freeHigh;
}
