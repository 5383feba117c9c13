// WebAssembly has no prefetch. But reading a byte of each cache line in a tight loop lets the misses overlap, where
// the real work, a few hundred instructions a cluster, would wait for them one after another.
// The caller must store what these return, or the compiler would drop the reads.

import { Cluster } from '../../../layout/clusters';
import { get, hotColumn } from './memory';

export const LINE_BYTES: usize = 64;

/** 24 MiB, in WebAssembly's pages. */
const LARGE_MEMORY: i32 = 384;

/** The smaller the world, the likelier a line is to be in the cache, and the more of them it takes to gain. */
export function isWorthTouching(count: i32): bool {
  return memory.size() * count > LARGE_MEMORY;
}

/** Touches four bytes of each lane's share of a hot page, with no loop whose length could be mispredicted. */
export function touchHot(cluster: usize, laneOffset: i32): i32 {
  const step = <usize>get<i32>(cluster, Cluster.capacity);
  const at = hotColumn(cluster, laneOffset);
  return load<u8>(at) + load<u8>(at + step) + load<u8>(at + step * 2) + load<u8>(at + step * 3);
}
