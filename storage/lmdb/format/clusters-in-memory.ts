// What saving and eviction need to know of clusters in the arena.

import { forEachLane, isUnloaded, readNumber } from '../../entities/page.js';
import { Cluster } from '../../layout/clusters.js';
import type { Archetype } from '../../schema/archetype.js';
import type { Store } from '../../store.js';

/** A header, an index entry, and a share of the cell's and the partition's map entries. */
const CLUSTER_BYTES = 384;

export function forEachBlob({ arena }: Store, table: Archetype, cluster: number, visit: (blob: number) => void): void {
  if (table.blobs.length === 0 || isUnloaded(arena.i32, cluster)) return;
  forEachLane(arena.i32, cluster, (lane) => {
    for (const column of table.blobs) {
      const blob = readNumber(arena, cluster, lane, column);
      if (blob !== 0) visit(blob);
    }
  });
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
