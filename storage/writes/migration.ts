// Entities entering and leaving lanes. A write first claims what it needs, which may fail, and only then moves
// anything, which cannot.

import { entityCount, idAt, readBody, wordColumn } from '../entities/page.js';
import { Cluster, Flag, Lane, Limit } from '../layout/clusters.js';
import { clusterAt, highBit, laneAt, lowBit, nextLane } from '../layout/lanes.js';
import { Placed } from '../layout/scratch.js';
import type { Archetype } from '../schema/archetype.js';
import type { Space } from '../space/space.js';
import type { Store } from '../store.js';

/** A cluster this empty may be merged with its neighbours. */
export const SPARSE_COUNT = 20;

/** Whether a smaller page would do, with room to spare. */
export function isRoomy(count: number, capacity: number): boolean {
  return count * 4 <= capacity && capacity > 4;
}

/** Claims a lane where `arena.body` belongs in a space, or returns 0 if that is in `current`. Throws OUT_OF_MEMORY. */
export function claimLane(
  store: Store,
  table: Archetype,
  current: number,
  space: Space = store.spaces.of(current),
): number {
  const { filing, cellSizing } = store;
  const { place } = filing;
  place.space = space;
  place.locateBody(table, store.arena.body);
  if (place.flags === 0) {
    store.coldLand?.beforeFiling(table, space, place.key[0] >> 2, place.key[1] >> 2);
    const level = Math.min(space.grid.filingLevelAt(place.key[0], place.key[1]), cellSizing.maxLevelOf(table));
    if (level > 0) place.widenTo(level);
  }
  const leaf = filing.findLeaf(table);
  if (leaf !== 0 && leaf === current) return 0;
  const needsCluster = leaf === 0 || entityCount(store.arena.i32, leaf) === Limit.lanes;
  if (needsCluster && place.level > 0 && cellSizing.divideIfCrowded(place, leaf))
    return claimLane(store, table, current, space);
  const location = filing.claim(table, leaf);
  // A partition's first cluster is queued, so that upkeep can merge its cell if the land is sparse. Half of a split is
  // not, since upkeep would merge it back before its entities had moved in.
  if (leaf === 0 && place.readRoot(table) === clusterAt(location)) store.repairQueue.add(clusterAt(location));
  return location;
}

/** Moves an entity to a claimed lane, with `arena.body` as its geometry. It is stamped as arrived, not as changed. */
export function relocate(store: Store, table: Archetype, from: number, fromLane: number, destination: number): void {
  const { arena, clusters } = store;
  const to = clusterAt(destination);
  const toLane = laneAt(destination);
  const { doubles, words, halves, bytes } = table.widthCounts;
  arena.kernels.carryLane(from, fromLane, to, toLane, store.clock.stamp, doubles, words, halves, bytes);
  clusters.addCategory(to, arena.i32[wordColumn(arena.i32, from, Lane.category) + fromLane]);
  store.commits.clusterWritten(to);
  store.directory.set(idAt(arena, from, fromLane), destination);
  vacate(store, table, from, lowBit(fromLane), highBit(fromLane));
}

/** Frees lanes, and the cluster with its last one. Also undoes a claim. */
export function vacate(store: Store, table: Archetype, cluster: number, low: number, high: number): void {
  const { i32 } = store.arena;
  store.commits.clusterWritten(cluster);
  i32[cluster + Cluster.occupancyLow] &= ~low;
  i32[cluster + Cluster.occupancyHigh] &= ~high;
  const count = entityCount(i32, cluster);
  if (count === 0) {
    store.filing.unlink(table, cluster);
    store.clusters.destroy(table, cluster);
    return;
  }
  // A retired cluster must not be queued again. A new leaf that reused its header would inherit that place in the queue,
  // and upkeep would merge the leaf before it had filled. The split and the merge would then repeat for ever.
  if ((i32[cluster + Cluster.flags] & (Flag.retired | Flag.overflow)) === Flag.retired) return;
  if (count === SPARSE_COUNT || count === SPARSE_COUNT / 2 || isRoomy(count, i32[cluster + Cluster.capacity])) {
    store.repairQueue.add(cluster);
  }
}

export function releaseClaim(store: Store, table: Archetype, location: number): void {
  vacate(store, table, clusterAt(location), lowBit(laneAt(location)), highBit(laneAt(location)));
}

/**
 * Files the entities in some lanes again, or only the strays among them, and returns how many moved. It stops at
 * `budget`. Throws OUT_OF_MEMORY, after which the rest are still in their lanes.
 */
export function fileAgain(
  store: Store,
  table: Archetype,
  cluster: number,
  low: number,
  high: number,
  onlyStrays: boolean,
  budget: number,
): number {
  const { arena } = store;
  let moved = 0;
  for (let lane = nextLane(low, high, 0); lane < Limit.lanes && moved < budget; lane = nextLane(low, high, lane + 1)) {
    readBody(arena, table, cluster, lane, arena.body);
    if (onlyStrays && !(arena.kernels.compareBody(cluster, lane) & Placed.away)) continue;
    const destination = claimLane(store, table, cluster);
    if (destination === 0) continue;
    relocate(store, table, cluster, lane, destination);
    moved++;
  }
  return moved;
}
