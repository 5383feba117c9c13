// What saving and eviction need to know of clusters in the arena.

import { forEachLane, isUnloaded, readNumber } from '../../entities/page.js';
import { Cluster } from '../../layout/clusters.js';
import type { Archetype } from '../../schema/archetype.js';
import type { Store } from '../../store.js';

/** A header, an index entry, and a share of the cell's and the partition's map entries. */
const CLUSTER_BYTES = 384;
/** The heap rounds every string up. */
const BLOB_BYTES = 36;

export function forEachBlob({ arena }: Store, table: Archetype, cluster: number, visit: (blob: number) => void): void {
  if (table.blobs.length === 0 || isUnloaded(arena.i32, cluster)) return;
  forEachLane(arena.i32, cluster, (lane) => {
    for (const column of table.blobs) {
      const blob = readNumber(arena, cluster, lane, column);
      if (blob !== 0) visit(blob);
    }
  });
}

/** About what these clusters take up in memory, apart from the id directory. */
export function bytesOf(store: Store, clusters: Iterable<number>): number {
  let bytes = 0;
  const addBlob = (blob: number): void => {
    bytes += store.blobs.byteLengthAt(blob) + BLOB_BYTES;
  };
  for (const cluster of clusters) {
    const table = store.tableOf(cluster);
    bytes += (table.laneBytes + table.hotLaneBytes) * store.arena.i32[cluster + Cluster.capacity] + CLUSTER_BYTES;
    forEachBlob(store, table, cluster, addBlob);
  }
  return bytes;
}
