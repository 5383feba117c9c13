// WebAssembly has no prefetch. But reading a byte of each cache line in a tight loop lets the misses overlap, where
// the real work, a few hundred instructions a cluster, would wait for them one after another.

import { Cluster } from '../../layout';
import { column, get } from './memory';

export const LINE_BYTES: usize = 64;

/**
 * Touches eight bytes of each lane's share of a page, with no loop whose length could be mispredicted.
 * The caller must store the result, or the compiler would drop the reads.
 */
export function touchColumns(cluster: usize, laneOffset: i32): i32 {
  const step = <usize>get<i32>(cluster, Cluster.capacity);
  const at = column(cluster, laneOffset);
  const low = load<u8>(at) + load<u8>(at + step) + load<u8>(at + step * 2) + load<u8>(at + step * 3);
  return low + load<u8>(at + step * 4) + load<u8>(at + step * 5) + load<u8>(at + step * 6) + load<u8>(at + step * 7);
}
