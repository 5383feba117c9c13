import { BatchEntry } from '../../batch-layout';
import { Region } from '../../layout';
import { get, pointer } from './memory';

export function entryAt(index: i32): usize {
  return pointer(Region.batchEntries + index * BatchEntry.words);
}

export function clusterOf(entry: usize): usize {
  return pointer(get<i32>(entry, BatchEntry.cluster));
}

export function rowsOf(entry: usize, rows: i32): usize {
  return pointer(rows) + <usize>get<i32>(entry, BatchEntry.firstRow) * 8;
}

export function firstLanes(count: i32): u64 {
  return <u64>-1 >> <u64>(64 - count);
}
