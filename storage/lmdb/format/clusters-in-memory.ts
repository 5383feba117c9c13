// What the pager needs to know of clusters in the arena.

import { nextLane } from '../../layout/lanes.js';
import { forEachLane, idAt, readNumber } from '../../entities/page.js';
import { Block, Cluster, Flag } from '../../layout/clusters.js';
import type { Arena } from '../../memory/arena.js';
import type { Archetype } from '../../schema/archetype.js';
import { pageWords } from '../../space/clusters.js';
import { childAt, slotOf } from '../../space/index-block.js';
import type { Store } from '../../store.js';

/** A header, an index entry, and a share of the cell's and the partition's map entries. */
const CLUSTER_BYTES = 384;
/** The heap rounds every string up. */
const BLOB_BYTES = 36;

export function isUnloaded(i32: Int32Array, cluster: number): boolean {
  return (i32[cluster + Cluster.flags] & Flag.unloaded) !== 0;
}

/** The id of its first entity, which outlasts eviction. Without its page, a cluster keeps that in lane 0. */
export function firstIdOf(arena: Arena, cluster: number): number {
  const { i32 } = arena;
  const lane = nextLane(i32[cluster + Cluster.occupancyLow], i32[cluster + Cluster.occupancyHigh], 0);
  return idAt(arena, cluster, isUnloaded(i32, cluster) ? 0 : lane);
}

export function listClusters(i32: Int32Array, block: number, clusters: number[]): number[] {
  for (let entry = 0; entry < i32[block + Block.count]; entry++) {
    const child = childAt(i32, slotOf(block, entry));
    if (i32[block + Block.height] > 0) listClusters(i32, child, clusters);
    else clusters.push(child);
  }
  return clusters;
}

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
    bytes += store.blobs.view(blob).length + BLOB_BYTES;
  };
  for (const cluster of clusters) {
    const table = store.tableOf(cluster);
    bytes += pageWords(table, store.arena.i32[cluster + Cluster.capacity]) * 4 + CLUSTER_BYTES;
    forEachBlob(store, table, cluster, addBlob);
  }
  return bytes;
}
