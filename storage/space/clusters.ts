// The life of a cluster: its header, its page and its entries in the index and in its table's list.
// An entity keeps its cluster and lane when the page grows.

import type { Clock } from '../entities/clock.js';
import { forEachLane, wordColumn } from '../entities/page.js';
import { Cluster, Flag, HYSTERESIS, LAST_HOME_CELLS, Lane, Recent } from '../layout/clusters.js';
import { Global, TableRecord } from '../layout/globals.js';
import { snapToLattice } from '../layout/lattice.js';
import type { Arena } from '../memory/arena.js';
import type { Heap } from '../memory/heap.js';
import { POOL_CHUNK_WORDS } from '../memory/heap.js';
import type { Archetype } from '../schema/archetype.js';
import { type ClusterIndex, INSERT_WORDS } from './cluster-index.js';
import type { Eviction } from './eviction.js';
import { type Place, SPOT_BITS, SPOTS } from './place.js';

const PAGE_CAPACITIES = [2, 4, 8, 16, 24, 32, 40, 48, 56, 64];
/** The 16-bit filter has `FILTER_STEPS` steps across the cell, or across this many homes if that is narrower. */
const FILTER_HOMES = 8;
const FILTER_STEPS = 2 ** 13;
/** An oversized cluster's filter spans at least this share of its partition, which leaves room for its bodies. */
const MIN_OVERSIZED_FILTER = 2 ** -6;
/** Covers a new chunk of headers, and the rounding of two pages. */
const HEADER_WORDS = POOL_CHUNK_WORDS + 32;
const KEPT_HEADERS = 256;

function capacityFor(count: number): number {
  let index = 0;
  while (index < PAGE_CAPACITIES.length - 1 && PAGE_CAPACITIES[index] < count) index++;
  return PAGE_CAPACITIES[index];
}

export function hotPageWords(table: Archetype, capacity: number): number {
  return Math.ceil((table.hotLaneBytes * capacity) / 4);
}

export function pageWords(table: Archetype, capacity: number): number {
  return Math.ceil((table.laneBytes * capacity) / 4);
}

export class Clusters {
  eviction: Eviction | undefined = undefined;
  private readonly arena: Arena;
  private readonly heap: Heap;
  private readonly clock: Clock;
  private readonly index: ClusterIndex;
  private readonly cell = new Int32Array(3);
  private readonly point = new Float64Array(3);

  constructor(arena: Arena, heap: Heap, clock: Clock, index: ClusterIndex) {
    this.arena = arena;
    this.heap = heap;
    this.clock = clock;
    this.index = index;
  }

  /** A copy of the table's list. */
  list(table: Archetype): Int32Array {
    this.clock.flushWrites();
    const { i32 } = this.arena;
    const list = i32[table.record + TableRecord.clusterList];
    return i32.slice(list, list + i32[table.record + TableRecord.clusterCount]);
  }

  /**
   * An empty cluster whose home is the part of `place`'s partition that holds its spot, halved `depths` times along
   * each axis. Throws OUT_OF_MEMORY before it changes anything.
   */
  create(table: Archetype, place: Place, depths: Int32Array, expectedCount: number): number {
    const capacity = capacityFor(expectedCount);
    this.reserveListEntry(table);
    place.space.grid.reserve();
    this.heap.require(pageWords(table, capacity) + hotPageWords(table, capacity) + HEADER_WORDS + INSERT_WORDS);
    const cluster = this.heap.takePooled(Global.freeHeaders, Cluster.words, Cluster.listPosition);
    const page = this.heap.allocate(pageWords(table, capacity));
    const hotPage = this.heap.allocatePacked(hotPageWords(table, capacity));

    const { i32 } = this.arena;
    // A reused header may still be linked in the upkeep queue, so its flag and link are kept.
    const queued = i32[cluster + Cluster.flags] & Flag.queued;
    if (i32[Global.spareHeaders] > 0) i32[Global.spareHeaders]--;
    for (let word = 0; word < Cluster.words; word++) if (word !== Cluster.nextQueued) i32[cluster + word] = 0;
    i32[cluster + Cluster.page] = page;
    i32[cluster + Cluster.hotPage] = hotPage;
    i32[cluster + Cluster.capacity] = capacity;
    i32[cluster + Cluster.table] = table.ordinal;
    i32[cluster + Cluster.space] = place.space.id;
    i32[cluster + Cluster.flags] = table.shape | place.flags | queued | (table.isGhost ? Flag.ghost : 0);
    i32[cluster + Cluster.categoryIntersection] = -1;
    // An observer that knew this header must not look for its leavers' ids in the new page.
    i32[cluster + Cluster.arrivals + Recent.olderAt] = this.clock.stamp;
    const position = i32[table.record + TableRecord.clusterCount]++;
    i32[cluster + Cluster.listPosition] = position;
    i32[i32[table.record + TableRecord.clusterList] + position] = cluster;
    i32[Global.clusterCount]++;
    if (place.isOversized) i32[Global.oversizedClusterCount]++;

    this.setHome(table, cluster, place, depths);
    this.index.insert(cluster, this.cell, place.level, this.point);
    if (!place.isOversized && table.axes === 3) place.space.grid.include(2, place.key[2], place.level);
    return cluster;
  }

  /** The header keeps reading as an empty cluster. */
  destroy(table: Archetype, cluster: number): void {
    const { i32 } = this.arena;
    this.eviction?.destroyed(cluster);
    this.index.remove(cluster);
    const list = i32[table.record + TableRecord.clusterList];
    const last = i32[list + --i32[table.record + TableRecord.clusterCount]];
    i32[last + Cluster.listPosition] = i32[cluster + Cluster.listPosition];
    i32[list + i32[last + Cluster.listPosition]] = last;
    i32[Global.clusterCount]--;
    if (i32[cluster + Cluster.flags] & Flag.oversized) i32[Global.oversizedClusterCount]--;
    this.freePages(table, cluster);
    if (this.eviction === undefined) this.recycle(cluster);
  }

  /** Lets a new cluster have the header of a destroyed one. */
  recycle(cluster: number): void {
    this.heap.returnPooled(Global.freeHeaders, cluster, Cluster.listPosition);
    this.arena.i32[Global.spareHeaders]++;
  }

  /** Gives free headers back to the heap. Only a tick may, since it ends every walk that could still read one. */
  releaseSpareHeaders(): void {
    const { i32 } = this.arena;
    if (i32[Global.spareHeaders] < KEPT_HEADERS) return;
    let header = i32[Global.freeHeaders];
    i32[Global.freeHeaders] = i32[Global.spareHeaders] = 0;
    while (header !== 0) {
      const next = i32[header + Cluster.listPosition];
      if (i32[header + Cluster.flags] & Flag.queued)
        this.heap.returnPooled(Global.freeHeaders, header, Cluster.listPosition);
      else this.heap.free(header, Cluster.words);
      header = next;
    }
  }

  /** Makes the page hold at least `count` lanes. Throws OUT_OF_MEMORY before it changes anything. */
  grow(table: Archetype, cluster: number, count: number): void {
    const capacity = capacityFor(count);
    this.heap.require(pageWords(table, capacity) + hotPageWords(table, capacity) + HEADER_WORDS);
    const page = this.heap.allocate(pageWords(table, capacity));
    const hotPage = this.heap.allocatePacked(hotPageWords(table, capacity));
    const { i32, kernels } = this.arena;
    const { doubles, words, halves, bytes } = table.widthCounts;
    kernels.copyPages(cluster, page, hotPage, capacity, doubles, words, halves, bytes);
    this.freePages(table, cluster);
    i32[cluster + Cluster.page] = page;
    i32[cluster + Cluster.hotPage] = hotPage;
    i32[cluster + Cluster.capacity] = capacity;
  }

  addCategory(cluster: number, category: number): void {
    const { i32 } = this.arena;
    i32[cluster + Cluster.categoryIntersection] &= category;
    const union = i32[cluster + Cluster.categoryUnion] | category;
    this.setCategoryUnion(cluster, union);
  }

  recountCategories(cluster: number): void {
    const { i32 } = this.arena;
    const categories = wordColumn(i32, cluster, Lane.category);
    let union = 0;
    let intersection = -1;
    forEachLane(i32, cluster, (lane) => {
      union |= i32[categories + lane];
      intersection &= i32[categories + lane];
    });
    i32[cluster + Cluster.categoryIntersection] = intersection;
    this.setCategoryUnion(cluster, union);
  }

  private setCategoryUnion(cluster: number, union: number): void {
    const { i32 } = this.arena;
    if (union === i32[cluster + Cluster.categoryUnion]) return;
    i32[cluster + Cluster.categoryUnion] = union;
    this.index.setCategories(cluster, union);
  }

  private freePages(table: Archetype, cluster: number): void {
    const { i32 } = this.arena;
    this.heap.free(i32[cluster + Cluster.page], pageWords(table, i32[cluster + Cluster.capacity]));
    this.heap.freePacked(i32[cluster + Cluster.hotPage], hotPageWords(table, i32[cluster + Cluster.capacity]));
  }

  /** Also leaves the spot's cell and position in `cell` and `point`. */
  private setHome(table: Archetype, cluster: number, place: Place, depths: Int32Array): void {
    const { f32, f64, cellSize, latticeStep } = this.arena;
    let widestHome = 0;
    let widestPartition = 1;
    this.cell[2] = 0;
    this.point[2] = 0;
    for (let axis = 0; axis < table.axes; axis++) {
      const partition = place.widthCells(axis);
      const share = 1 / (1 << depths[axis]);
      const middle = place.key[axis] + ((place.spot[axis] >> (SPOT_BITS - depths[axis])) + 0.5) * share;
      const origin = middle * partition * cellSize;
      f64[(cluster + Cluster.origin) / 2 + axis] = table.isF32 ? snapToLattice(origin, latticeStep) : origin;
      const home = share * partition;
      const halfWidth = Math.min(
        home / 2 + Math.min(home, 1) * HYSTERESIS,
        LAST_HOME_CELLS - Math.abs(middle * partition),
      );
      // Moving a box can change its size by rounding, so an oversized one is never at home.
      f32[cluster + Cluster.homeHalfWidth + axis] = place.isOversized && table.isBox ? -1 : halfWidth;
      widestHome = Math.max(widestHome, home);
      widestPartition = Math.max(widestPartition, partition);
      this.point[axis] = (place.key[axis] + place.spot[axis] / SPOTS) * partition;
      this.cell[axis] = place.isOversized ? Math.floor(this.point[axis]) : place.key[axis] * partition;
    }
    const filterCells = Math.min(widestHome * FILTER_HOMES, widestPartition);
    const bodyCells = place.isOversized ? Math.max(widestPartition * MIN_OVERSIZED_FILTER, FILTER_HOMES) : 0;
    f32[cluster + Cluster.stepsPerCell] = FILTER_STEPS / Math.max(filterCells, bodyCells);
  }

  private reserveListEntry(table: Archetype): void {
    const count = this.arena.i32[table.record + TableRecord.clusterCount];
    if (count < this.arena.i32[table.record + TableRecord.listCapacity]) return;
    const capacity = Math.max(count * 2, 16);
    const list = this.heap.allocate(capacity);
    const { i32 } = this.arena;
    const oldList = i32[table.record + TableRecord.clusterList];
    i32.copyWithin(list, oldList, oldList + count);
    if (count > 0) this.heap.free(oldList, count);
    i32[table.record + TableRecord.clusterList] = list;
    i32[table.record + TableRecord.listCapacity] = capacity;
  }
}
