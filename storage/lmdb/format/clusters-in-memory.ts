// What saving and eviction need to know of clusters in the arena.

import { isUnloaded, wordColumn } from '../../entities/page.js';
import { Cluster, Limit } from '../../layout/clusters.js';
import { nextLane } from '../../layout/lanes.js';
import type { Archetype } from '../../schema/archetype.js';
import type { Store } from '../../store.js';

/** A header, an index entry, and a share of the cell's and the partition's map entries. */
const CLUSTER_BYTES = 384;

export function forEachBlob({ arena }: Store, table: Archetype, cluster: number, visit: (blob: number) => void): void {
  if (table.blobs.length === 0 || isUnloaded(arena.i32, cluster)) return;
  const { i32 } = arena;
  const low = i32[cluster + Cluster.occupancyLow];
  const high = i32[cluster + Cluster.occupancyHigh];
  for (const { offset } of table.blobs) {
    const blobs = wordColumn(i32, cluster, offset);
    for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1))
      if (i32[blobs + lane] !== 0) visit(i32[blobs + lane]);
  }
}

/** About what these clusters take up in memory, apart from their strings and bytes and the id directory. */
export function pageBytesOf(store: Store, clusters: Iterable<number>): number {
  let bytes = 0;
  for (const cluster of clusters) {
    const { laneBytes, hotLaneBytes } = store.tableOf(cluster);
    bytes += (laneBytes + hotLaneBytes) * store.arena.i32[cluster + Cluster.capacity] + CLUSTER_BYTES;
  }
  return bytes;
}

/** What their strings and bytes take up. It visits each of them. */
export function blobBytesOf(store: Store, clusters: readonly number[]): number {
  let bytes = 0;
  const addBlob = (blob: number): void => {
    bytes += store.blobs.heapBytesAt(blob);
  };
  for (const cluster of clusters) forEachBlob(store, store.tableOf(cluster), cluster, addBlob);
  return bytes;
}
