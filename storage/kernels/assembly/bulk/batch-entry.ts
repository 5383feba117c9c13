// A cluster that gives n lanes to a batch fills n rows. Each of its lanes below n has the row of the same number, so
// most of a column is a straight copy; its late lanes, from n up, take the rows of the holes, in order.

import { BatchArea, BatchColumn, BatchEntry } from '../../../layout/batch';
import { Cluster, ColumnType, HotLane } from '../../../layout/clusters';
import { Section } from '../../../layout/globals';
import { BlockColumn } from '../../../layout/grid';
import { Scratch } from '../../../layout/scratch';
import { blockOf, column, get, originOf, pointer, put, scratch } from '../common/memory';
import { touchFour, touchHot } from '../common/prefetch';
import { bitsOfHalves } from '../common/vectors';
import { boxSide } from '../writes/body';

export function entryAt(index: i32): usize {
  return pointer(Section.workspace + index * BatchEntry.words);
}

export function columnAt(index: i32): usize {
  return pointer(Section.workspace + BatchArea.columns + index * BatchColumn.words);
}

export function clusterOf(entry: usize): usize {
  return pointer(get<i32>(entry, BatchEntry.cluster));
}

export function lanesOf(entry: usize): u64 {
  return get<u64>(entry, BatchEntry.lanesLow);
}

export function countOf(entry: usize): i32 {
  return get<i32>(entry, BatchEntry.count);
}

export function rowsOf(entry: usize, rows: i32): usize {
  return pointer(rows) + <usize>get<i32>(entry, BatchEntry.firstRow) * 8;
}

export function firstLanes(count: i32): u64 {
  return <u64>-1 >> <u64>(64 - count);
}

/** What a lattice column is measured from. */
export function latticeOrigin(cluster: usize, column: usize): f64 {
  const axis = get<i32>(column, BatchColumn.axis);
  return axis < 0 ? 0 : originOf(cluster, axis);
}

/** One bit for each of eight 32-bit answers. */
export function bitsOfEight(first: v128, second: v128): u64 {
  return bitsOfHalves(v128.shuffle<i16>(first, second, 0, 2, 4, 6, 8, 10, 12, 14));
}

/** Four 64-bit answers as 32-bit ones. */
export function halved(first: v128, second: v128): v128 {
  return v128.shuffle<i32>(first, second, 0, 2, 4, 6);
}

/** Prefetches what a batch will read and write: first the headers, then what they point to. See prefetch.ts. */
export function touchBatch(entryCount: i32, columnCount: i32): void {
  let touched = 0;
  for (let entry = entryAt(0); entry < entryAt(entryCount); entry += pointer(BatchEntry.words)) {
    touched += get<i32>(clusterOf(entry), Cluster.capacity) + get<i32>(clusterOf(entry), Cluster.page);
  }
  for (let entry = entryAt(0); entry < entryAt(entryCount); entry += pointer(BatchEntry.words)) {
    const cluster = clusterOf(entry);
    const capacity = <usize>get<i32>(cluster, Cluster.capacity);
    const page = column(cluster, 0);
    for (let listed = columnAt(0); listed < columnAt(columnCount); listed += pointer(BatchColumn.words)) {
      const values = page + <usize>get<i32>(listed, BatchColumn.offset) * capacity;
      touched += touchFour(values, capacity);
      if (get<i32>(listed, BatchColumn.type) === ColumnType.f64) touched += touchFour(values + capacity * 4, capacity);
    }
    touched += touchHot(cluster, HotLane.filter);
    touched += load<u8>(blockOf(cluster)) + load<u8>(boxSide(cluster, BlockColumn.max, 0));
  }
  put<i32>(scratch, Scratch.touched, touched);
}
