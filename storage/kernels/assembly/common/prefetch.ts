// WebAssembly has no prefetch. But reading a byte of each cache line in a tight loop lets the misses overlap, where
// the real work, a few hundred instructions a cluster, would wait for them one after another.
// The caller must store what these return, or the compiler would drop the reads.

import { Cluster, Flag, Lane, Shape } from '../../../layout/clusters';
import { column, get } from './memory';

export const LINE_BYTES: usize = 64;

/** 24 MiB, in WebAssembly's pages. */
const LARGE_MEMORY: i32 = 384;
const SMALL_PAGE_LANES: i32 = 8;

/** The smaller the world, the likelier a line is to be in the cache, and the more of them it takes to gain. */
export function isWorthTouching(count: i32): bool {
  return memory.size() * count > LARGE_MEMORY;
}

/** Touches four bytes of each lane's share of a page, with no loop whose length could be mispredicted. */
function touchWords(cluster: usize, laneOffset: i32): i32 {
  const step = <usize>get<i32>(cluster, Cluster.capacity);
  const at = column(cluster, laneOffset);
  return load<u8>(at) + load<u8>(at + step) + load<u8>(at + step * 2) + load<u8>(at + step * 3);
}

/** Touches eight bytes of each lane's share. */
export function touchColumns(cluster: usize, laneOffset: i32): i32 {
  return touchWords(cluster, laneOffset) + touchWords(cluster, laneOffset + 4);
}

export function touchFilter(cluster: usize): i32 {
  // A small page has its ids in the line before its filter, and few loads leave room for more misses at once.
  if (get<i32>(cluster, Cluster.capacity) <= SMALL_PAGE_LANES) {
    return load<u8>(column(cluster, Lane.filter)) + load<u8>(column(cluster, Lane.id));
  }
  const hasMore = get<i32>(cluster, Cluster.flags) & (Shape.box | Shape.is3D | Flag.hasRadii);
  return touchWords(cluster, Lane.filter) + (hasMore ? touchWords(cluster, Lane.filter + 4) : 0);
}
