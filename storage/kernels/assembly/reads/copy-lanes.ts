// Copies the ids and other values of matching lanes out of their pages, as f64.

import { ColumnType, HotLane, ScanRow } from '../../../layout/clusters';
import { RunColumn, Scratch } from '../../../layout/scratch';
import {
  clusterIn,
  column,
  copyLine,
  get,
  hotColumn,
  originOf,
  pointer,
  put,
  ROW_BYTES,
  rowAt,
  scratch,
} from '../common/memory';
import { isWorthTouching, touchHot } from '../common/prefetch';

/** About as many as fill `Scratch.ids`. */
const PREFETCHED_ROWS: i32 = 24;
/** From this many lanes with no gap, whole vectors are faster. */
const LONG_STRETCH: i32 = 24;

/** Whether there are four lanes or more, which then lie in several lines of the id column. */
function areMany(lanes: u64): bool {
  let rest = lanes & (lanes - 1);
  rest &= rest - 1;
  return (rest & (rest - 1)) !== 0 && lanes >> 16 !== 0;
}

function touchIds(first: usize, end: usize, lanesOffset: i32): void {
  let touched = 0;
  let row = first;
  do {
    if (areMany(get<u64>(row, lanesOffset)))
      touched += touchHot(clusterIn(row), HotLane.id) + touchHot(clusterIn(row), HotLane.id + 4);
    row += ROW_BYTES;
  } while (row < end);
  put<i32>(scratch, Scratch.touched, touched);
}

/** Returns the other lanes. */
function copyFirstLane<T>(values: usize, lanes: u64, target: usize): u64 {
  store<f64>(target, <f64>load<T>(values + <usize>(ctz(lanes) & 63) * sizeof<T>()));
  return lanes & (lanes - 1);
}

/** Both loops overshoot, into values that are written next or are spare. */
function copyLanes<T>(values: usize, lanes: u64, start: usize): void {
  const unbroken = <i32>ctz(~lanes);
  let target = start;
  let rest = lanes;
  if (sizeof<T>() === 8 && unbroken >= LONG_STRETCH) {
    for (let at: usize = 0; at < <usize>unbroken * 8; at += 64) copyLine(values + at, target + at);
    target += <usize>unbroken * 8;
    rest &= lanes + 1;
  }
  do {
    rest = copyFirstLane<T>(values, copyFirstLane<T>(values, rest, target), target + 8);
    rest = copyFirstLane<T>(values, copyFirstLane<T>(values, rest, target + 16), target + 24);
    target += 32;
  } while (rest);
}

function copyAs(type: i32, values: usize, lanes: u64, target: usize): void {
  if (type === ColumnType.f64) copyLanes<f64>(values, lanes, target);
  else if (type <= ColumnType.lattice) copyLanes<f32>(values, lanes, target);
  else if (type === ColumnType.i32) copyLanes<i32>(values, lanes, target);
  else if (type === ColumnType.u32) copyLanes<u32>(values, lanes, target);
  else if (type === ColumnType.i16) copyLanes<i16>(values, lanes, target);
  else if (type === ColumnType.u16) copyLanes<u16>(values, lanes, target);
  else if (type === ColumnType.i8) copyLanes<i8>(values, lanes, target);
  else copyLanes<u8>(values, lanes, target);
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
    const end = target + <usize>popcnt(lanes) * 8;
    if (place !== RunColumn.none) copyAs(type, column(cluster, place >> RunColumn.offsetShift), lanes, target);
    if (type === ColumnType.lattice && axis >= 0) {
      const origin = f64x2.splat(originOf(cluster, axis));
      for (let at = target; at < end; at += 16) v128.store(at, f64x2.add(v128.load(at), origin));
    }
    target = end;
  }
}

/**
 * Copies the ids of one set of lanes of each of `Scratch.rows`, from the `first` on, for as long as whole rows fit in
 * `room`. They go to that offset of the scratch area. Returns how many, and leaves the next row in `Scratch.copiedUpTo`.
 */
export function copyIds(first: i32, count: i32, lanesOffset: i32, targetOffset: i32, room: i32): i32 {
  if (count - first > 1 && isWorthTouching(count))
    touchIds(rowAt(first), rowAt(min(count, first + PREFETCHED_ROWS)), lanesOffset);
  const target = scratch + pointer(targetOffset);
  let copied = 0;
  let index = first;
  for (let row = rowAt(first); index < count; index++, row += ROW_BYTES) {
    const lanes = get<u64>(row, lanesOffset);
    const size = <i32>popcnt(lanes);
    if (copied + size > room) break;
    inline.always(copyLanes<f64>(hotColumn(clusterIn(row), HotLane.id), lanes, target + <usize>copied * 8));
    copied += size;
  }
  put<i32>(scratch, Scratch.copiedUpTo, index);
  return copied;
}
