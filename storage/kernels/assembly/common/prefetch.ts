// WebAssembly has no prefetch. But reading a byte of each cache line in a tight loop lets the misses overlap, where
// the real work, a few hundred instructions a cluster, would wait for them one after another.
// The caller must store what these return, or the compiler would drop the reads.

import { Cluster, RunFlag, ScanRow } from '../../../layout/clusters';
import { get, hotColumn, pointer, ROW_BYTES, rowAt } from './memory';

export const LINE_BYTES: usize = 64;

/** Touches four places, with no loop whose length could be mispredicted. */
export function touchFour(at: usize, step: usize): i32 {
  return load<u8>(at) + load<u8>(at + step) + load<u8>(at + step * 2) + load<u8>(at + step * 3);
}

/** Touches four bytes of each lane's share of a hot page. */
export function touchHot(cluster: usize, laneOffset: i32): i32 {
  return touchFour(hotColumn(cluster, laneOffset), <usize>get<i32>(cluster, Cluster.capacity));
}

/** Touches every other line of a cluster's ids and of its first two filter columns. The processor fetches the rest. */
export function touchHotPage(cluster: usize): i32 {
  return touchFour(hotColumn(cluster, 0) + LINE_BYTES / 2, <usize>get<i32>(cluster, Cluster.capacity) * 2);
}

function admittedIn(row: usize): usize {
  return pointer(get<i32>(row, ScanRow.cluster) & ~RunFlag.all);
}

/** Touches the headers of the clusters that a scan has just admitted, and then their hot pages. */
export function touchRows(end: usize): i32 {
  let touched = 0;
  for (let row = rowAt(0); row < end; row += ROW_BYTES)
    touched += get<i32>(admittedIn(row), Cluster.hotPage) + get<i32>(admittedIn(row), Cluster.arrivals);
  for (let row = rowAt(0); row < end; row += ROW_BYTES) touched += touchHotPage(admittedIn(row));
  return touched;
}

/** Touches the start of each index block in a list. */
export function touchBlocks(start: usize, end: usize): i32 {
  let touched = 0;
  for (let at = start; at < end; at += 4) {
    const block = pointer(load<i32>(at));
    touched += load<u8>(block) + load<u8>(block + LINE_BYTES) + load<u8>(block + LINE_BYTES * 2);
  }
  return touched;
}
