// Entities entering and leaving lanes. A write first claims what it needs, which may fail, and only then moves
// anything, which cannot.

import { clusterAt, highBit, laneAt, lowBit } from '../layout/lanes.js';
import { entityCount, idAt, wordColumn } from '../entities/page.js';
import { Cluster, Lane } from '../layout/clusters.js';
import type { Archetype } from '../schema/archetype.js';
import type { Store } from '../store.js';

/** A cluster this empty may be merged with its neighbours. */
export const SPARSE_COUNT = 20;

/** Whether a smaller page would do, with room to spare. */
export function isRoomy(count: number, capacity: number): boolean {
  return count * 4 <= capacity && capacity > 4;
}

/** Claims a lane where a body belongs, or returns 0 if that is in `current`. Throws OUT_OF_MEMORY. */
export function claimLane(store: Store, table: Archetype, current: number, body = store.arena.body): number {
  const { filing } = store;
  filing.place.locateBody(table, body);
  store.pager?.beforeFiling(table, filing.place);
  const leaf = filing.findLeaf(table);
  return leaf !== 0 && leaf === current ? 0 : filing.claim(table, leaf);
}

/** Moves an entity to a claimed lane, with `arena.body` as its geometry. That is no change to the entity. */
export function relocate(store: Store, table: Archetype, from: number, fromLane: number, destination: number): void {
  const { arena, clusters } = store;
  const to = clusterAt(destination);
  const toLane = laneAt(destination);
  const { doubles, words, halves, bytes } = table.widthCounts;
  const grew = arena.kernels.carryLane(from, fromLane, to, toLane, doubles, words, halves, bytes);
  if (grew !== 0) store.index.changed(to);
  clusters.addCategory(to, arena.i32[wordColumn(arena.i32, from, Lane.category) + fromLane]);
  store.changes.carry(from, fromLane, to, toLane);
  store.arrivals.markLane(to, toLane);
  store.directory.set(idAt(arena, from, fromLane), destination);
  vacate(store, table, from, lowBit(fromLane), highBit(fromLane));
}

/** Frees lanes, and the cluster with its last one. Also undoes a claim. */
export function vacate(store: Store, table: Archetype, cluster: number, low: number, high: number): void {
  const { i32 } = store.arena;
  store.changes.touch(cluster);
  i32[cluster + Cluster.occupancyLow] &= ~low;
  i32[cluster + Cluster.occupancyHigh] &= ~high;
  const count = entityCount(i32, cluster);
  if (count === 0) {
    store.filing.unlink(table, cluster);
    store.clusters.destroy(table, cluster);
  } else if (count === SPARSE_COUNT || count === SPARSE_COUNT / 2 || isRoomy(count, i32[cluster + Cluster.capacity])) {
    store.repairQueue.add(cluster);
  }
}

export function releaseClaim(store: Store, table: Archetype, location: number): void {
  vacate(store, table, clusterAt(location), lowBit(laneAt(location)), highBit(laneAt(location)));
}
