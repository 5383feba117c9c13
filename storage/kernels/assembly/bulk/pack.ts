// Copies some lanes of a column out of a page with no gaps, as a checkpoint saves them.
// `target` counts bytes, and up to a line beyond the last lane is overwritten.

import { BlobRecord, Cluster, HotLane, Lane } from '../../../layout/clusters';
import { BlockColumn } from '../../../layout/grid';
import { Scratch } from '../../../layout/scratch';
import { column, columnOrigin, copyLine, firstLane, get, joinLanes, pointer, put, scratch } from '../common/memory';
import { LINE_BYTES, touchHot } from '../common/prefetch';
import { copyClusterIds } from '../reads/copy-ids';
import { boxSide } from '../writes/body';

export function packColumn(cluster: i32, low: u32, high: u32, laneOffset: i32, width: usize, target: usize): void {
  const values = column(pointer(cluster), laneOffset);
  for (let rest = joinLanes(low, high); rest; ) {
    // Adding the lowest bit carries through the first stretch of lanes.
    const carried = rest + (rest & -rest);
    const source = values + <usize>firstLane(rest) * width;
    const bytes = <usize>(firstLane(carried) - firstLane(rest)) * width;
    for (let at: usize = 0; at < bytes; at += LINE_BYTES) copyLine(source + at, target + at);
    target += bytes;
    rest &= carried;
  }
}

export function packIds(cluster: i32, low: u32, high: u32, target: usize): void {
  copyClusterIds(pointer(cluster), joinLanes(low, high), target);
}

/** Widens f32 geometry to f64 in world units. */
export function packLattice(cluster: i32, low: u32, high: u32, laneOffset: i32, index: i32, target: usize): void {
  const header = pointer(cluster);
  const values = column(header, laneOffset);
  const origin = columnOrigin(header, get<i32>(header, Cluster.flags), index);
  for (let rest = joinLanes(low, high); rest; rest &= rest - 1, target += 8)
    store<f64>(target, <f64>load<f32>(values + <usize>firstLane(rest) * 4) + origin);
}

/** Writes the u32 length of each string or bytes, and returns their sum. Word 0 is 0, so it serves as the empty value. */
export function packLengths(cluster: i32, low: u32, high: u32, laneOffset: i32, target: usize): f64 {
  const blobs = column(pointer(cluster), laneOffset);
  let sum: u64 = 0;
  for (let rest = joinLanes(low, high); rest; rest &= rest - 1, target += 4) {
    const length = get<u32>(pointer(get<i32>(blobs, firstLane(rest))), BlobRecord.byteLength);
    store<u32>(target, length);
    sum += length;
  }
  return <f64>sum;
}

/** Writes their contents, and returns where they end. */
export function packContents(cluster: i32, low: u32, high: u32, laneOffset: i32, target: usize): usize {
  const blobs = column(pointer(cluster), laneOffset);
  for (let rest = joinLanes(low, high); rest; rest &= rest - 1) {
    const blob = pointer(get<i32>(blobs, firstLane(rest)));
    const bytes = get<usize>(blob, BlobRecord.byteLength);
    for (let at: usize = 0; at < bytes; at += LINE_BYTES) copyLine(blob + pointer(BlobRecord.data) + at, target + at);
    target += bytes;
  }
  return target;
}

function touchLines(header: usize, fromOffset: i32, toOffset: i32): i32 {
  let touched = 0;
  const end = column(header, toOffset);
  for (let at = column(header, fromOffset); at < end; at += LINE_BYTES) touched += load<u8>(at);
  return touched;
}

/** Prefetches what a checkpoint will read of a cluster: everything but most stamps and the filter. */
export function touchForPacking(cluster: i32, laneBytes: i32): void {
  const header = pointer(cluster);
  const box = load<u8>(boxSide(header, BlockColumn.max, 0));
  const fixed = touchLines(header, Lane.category, Lane.changedAt) + touchHot(header, HotLane.id);
  put<i32>(scratch, Scratch.touched, box + fixed + touchLines(header, Lane.geometry, laneBytes));
}
