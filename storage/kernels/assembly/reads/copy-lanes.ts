// Copies the ids and other values of matching lanes out of their pages, as f64.

import { ColumnType, ScanRow } from '../../../layout/clusters';
import { RunColumn, Scratch } from '../../../layout/scratch';
import { decode } from '../common/decode';
import { clusterIn, column, get, joinLanes, originOf, pointer, put, ROW_BYTES, rowAt, scratch } from '../common/memory';
import { copyClusterIds } from './copy-ids';

function copyLanes(type: i32, values: usize, lanes: u64, start: usize): void {
  for (let rest = lanes, target = start; rest; rest &= rest - 1, target += 8) {
    store<f64>(target, inline.always(decode(type, values, <usize>ctz(rest))));
  }
}

/** Copies the ids of some lanes to `Scratch.ids`, and returns how many. */
export function copyLaneIds(cluster: i32, low: u32, high: u32): i32 {
  inline.always(copyClusterIds(pointer(cluster), joinLanes(low, high), scratch + pointer(Scratch.ids)));
  return <i32>popcnt(joinLanes(low, high));
}

/** Copies the stored values of some lanes as f64. */
export function copyValues(type: i32, values: usize, lanes: u64, target: usize): void {
  // A constant type lets the compiler drop every test of it.
  if (type === ColumnType.f64) inline.always(copyLanes(ColumnType.f64, values, lanes, target));
  else if (type <= ColumnType.lattice) inline.always(copyLanes(ColumnType.f32, values, lanes, target));
  else inline.always(copyLanes(type, values, lanes, target));
}

/** `copyValues` of a cluster's column, in world units. `axis` is that of a coordinate, or -1. */
function copyColumn(cluster: usize, lanes: u64, type: i32, offset: i32, axis: i32, target: usize): void {
  copyValues(type, column(cluster, offset), lanes, target);
  if (type !== ColumnType.lattice || axis < 0) return;
  const origin = f64x2.splat(originOf(cluster, axis));
  const end = target + <usize>popcnt(lanes) * 8;
  for (let at = target; at < end; at += 16) v128.store(at, f64x2.add(v128.load(at), origin));
}

/** Copies some lanes of a column to `Scratch.ids`, in world units. */
export function copyLaneValues(cluster: i32, low: u32, high: u32, type: i32, offset: i32, axis: i32): void {
  copyColumn(pointer(cluster), joinLanes(low, high), type, offset, axis, scratch + pointer(Scratch.ids));
}

/** Copies a column of each of the first `count` rows to `Scratch.ids`, which must have room for them all. */
export function copyRunColumn(count: i32): void {
  let target = scratch + pointer(Scratch.ids);
  for (let index = 0; index < count; index++) {
    const cluster = clusterIn(rowAt(index));
    const lanes = get<u64>(rowAt(index), ScanRow.visible);
    const place = get<i32>(scratch, Scratch.runColumns + index);
    const type = place & RunColumn.mask;
    const axis = ((place >> RunColumn.axisShift) & RunColumn.mask) - 1;
    const offset = place >> RunColumn.offsetShift;
    if (place !== RunColumn.none) inline.always(copyColumn(cluster, lanes, type, offset, axis, target));
    target += <usize>popcnt(lanes) * 8;
  }
}

/**
 * Copies the ids of one set of lanes of each of `Scratch.rows`, from the `first` on, for as long as whole rows fit in
 * `room`. They go to that offset of the scratch area. Returns how many, and leaves the next row in `Scratch.copiedUpTo`.
 */
export function copyIds(first: i32, count: i32, lanesOffset: i32, targetOffset: i32, room: i32): i32 {
  const target = scratch + pointer(targetOffset);
  let copied = 0;
  let index = first;
  for (let row = rowAt(first); index < count; index++, row += ROW_BYTES) {
    const lanes = get<u64>(row, lanesOffset);
    const size = <i32>popcnt(lanes);
    if (copied + size > room) break;
    if (lanes) inline.always(copyClusterIds(clusterIn(row), lanes, target + <usize>copied * 8));
    copied += size;
  }
  put<i32>(scratch, Scratch.copiedUpTo, index);
  return copied;
}
