// WebAssembly has no prefetch. But reading a byte of each cache line in a tight loop lets the misses overlap, where
// the real work, a few hundred instructions a cluster, would wait for them one after another.

import { Cluster, Lane } from '../../layout';
import { column, geometryCount, get } from './memory';

const LINE_BYTES: usize = 64;

/** Returns a sum that the caller must store, or the compiler would drop the reads. */
export function touch(start: usize, bytes: i32): i32 {
  let sum = 0;
  for (let at = start; at < start + <usize>bytes; at += LINE_BYTES) sum += load<u8>(at);
  return sum;
}

export function touchFilter(cluster: usize): i32 {
  const columns = geometryCount(get<i32>(cluster, Cluster.flags));
  return touch(column(cluster, Lane.filter), columns * 2 * get<i32>(cluster, Cluster.capacity));
}

export function touchIds(cluster: usize): i32 {
  return touch(column(cluster, Lane.id), 8 * get<i32>(cluster, Cluster.capacity));
}
