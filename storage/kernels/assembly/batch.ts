// Moves columns between pages and the dense f64 rows of a batch.
//
// A cluster that gives n lanes to a batch fills n rows. Each of its lanes below n has the row of the same number, so
// most of a column is a straight copy; its lanes from n up take the rows of the holes, in order.

import { snapToLattice } from '../../lattice';
import { BatchEntry, Cluster, ColumnType, Flag, LAST_HOME_CELLS, Region } from '../../layout';
import { fillColumn } from './columns';
import {
  cellSize,
  cellsPerUnit,
  column,
  copyLine,
  firstLane,
  get,
  laneBit,
  latticeStep,
  originOf,
  pointer,
  put,
} from './memory';

function entryAt(index: i32): usize {
  return pointer(Region.batchEntries + index * BatchEntry.words);
}

function clusterOf(entry: usize): usize {
  return pointer(get<i32>(entry, BatchEntry.cluster));
}

function rowsOf(entry: usize, rows: i32): usize {
  return pointer(rows) + <usize>get<i32>(entry, BatchEntry.firstRow) * 8;
}

function firstLanes(count: i32): u64 {
  return <u64>-1 >> <u64>(64 - count);
}

function readLane<T>(values: usize, lane: i32, origin: f64, onLattice: bool): f64 {
  const value = <f64>load<T>(values + <usize>lane * sizeof<T>());
  return onLattice ? value + origin : value;
}

/** Stores a value and returns its lane's bit if that changed anything. */
function writeLane<T, Bits>(values: usize, lane: i32, value: f64, origin: f64, onLattice: bool): u64 {
  const at = values + <usize>lane * sizeof<Bits>();
  const before = load<Bits>(at);
  if (isFloat<T>()) store<T>(at, <T>(onLattice ? snapToLattice(value, latticeStep) - origin : value));
  else store<Bits>(at, <Bits>(<T>value));
  return (<u64>(load<Bits>(at) !== before)) << (<u64>lane);
}

function latticeOrigin(cluster: usize, axis: i32): f64 {
  return axis < 0 ? 0 : originOf(cluster, axis);
}

function gatherAs<T>(entryCount: i32, laneOffset: i32, axis: i32, onLattice: bool, rowsAddress: i32): void {
  for (let index = 0; index < entryCount; index++) {
    const entry = entryAt(index);
    const values = column(clusterOf(entry), laneOffset);
    const origin = onLattice ? latticeOrigin(clusterOf(entry), axis) : 0;
    const rows = rowsOf(entry, rowsAddress);
    const lanes = get<u64>(entry, BatchEntry.lanesLow);
    const count = <i32>popcnt(lanes);
    // Whole vectors overshoot into the next entry's rows, which are written afterwards.
    if (isFloat<T>() && sizeof<T>() === 8) {
      for (let at: usize = 0; at < <usize>count * 8; at += 64) copyLine(values + at, rows + at);
    } else if (isFloat<T>()) {
      // Adding -0 leaves every value as it is, even a zero's sign.
      const shift = f64x2.splat(onLattice ? origin : -0.0);
      for (let at: usize = 0; at < <usize>count * 4; at += 16) {
        v128.store(rows + at * 2, f64x2.add(f64x2.promote_low_f32x4(v128.load64_zero(values + at)), shift));
        v128.store(rows + at * 2, f64x2.add(f64x2.promote_low_f32x4(v128.load64_zero(values + at, 8)), shift), 16);
      }
    } else {
      for (let lane = 0; lane < count; lane++) store<f64>(rows + <usize>lane * 8, readLane<T>(values, lane, 0, false));
    }
    let late = lanes & ~firstLanes(count);
    for (let holes = ~lanes; late; holes &= holes - 1, late &= late - 1) {
      store<f64>(rows + <usize>firstLane(holes) * 8, readLane<T>(values, firstLane(late), origin, onLattice));
    }
  }
}

/** Returns the lanes that changed. */
function copyChanges(rows: usize, values: usize, count: i32): u64 {
  let bits = i64x2(1, 2);
  let changed = i64x2.splat(0);
  for (let at: usize = 0; at < <usize>(count & ~1) * 8; at += 16) {
    const after = v128.load(rows + at);
    changed = v128.or(changed, v128.andnot(bits, i64x2.eq(after, v128.load(values + at))));
    v128.store(values + at, after);
    bits = i64x2.shl(bits, 2);
  }
  const last = count - 1;
  const odd = count & 1 ? writeLane<f64, u64>(values, last, load<f64>(rows + <usize>last * 8), 0, false) : 0;
  return <u64>(i64x2.extract_lane(changed, 0) | i64x2.extract_lane(changed, 1)) | odd;
}

/** `writeLane` for an even number of f32 lanes, two at a time. */
function copyF32Changes(rows: usize, values: usize, count: i32, origin: f64, onLattice: bool): u64 {
  let bits = i64x2(1, 2);
  let changed = i64x2.splat(0);
  for (let at: usize = 0; at < <usize>count * 4; at += 8) {
    let pair = v128.load(rows + at * 2);
    if (onLattice) {
      const steps = f64x2.floor(f64x2.add(f64x2.mul(pair, f64x2.splat(1 / latticeStep)), f64x2.splat(0.5)));
      pair = f64x2.sub(f64x2.mul(steps, f64x2.splat(latticeStep)), f64x2.splat(origin));
    }
    const after = f32x4.demote_f64x2_zero(pair);
    const same = i64x2.extend_low_i32x4_s(i32x4.eq(after, v128.load64_zero(values + at)));
    changed = v128.or(changed, v128.andnot(bits, same));
    v128.store64_lane(values + at, after, 0);
    bits = i64x2.shl(bits, 2);
  }
  return <u64>(i64x2.extract_lane(changed, 0) | i64x2.extract_lane(changed, 1));
}

function scatterAs<T, Bits>(entry: usize, laneOffset: i32, axis: i32, onLattice: bool, rowsAddress: i32): u64 {
  const values = column(clusterOf(entry), laneOffset);
  const origin = onLattice ? latticeOrigin(clusterOf(entry), axis) : 0;
  const rows = rowsOf(entry, rowsAddress);
  const lanes = get<u64>(entry, BatchEntry.lanesLow);
  const count = <i32>popcnt(lanes);
  let changed: u64 = 0;
  let late = lanes & ~firstLanes(count);
  for (let holes = ~lanes; late; holes &= holes - 1, late &= late - 1) {
    const row = rows + <usize>firstLane(holes) * 8;
    changed |= writeLane<T, Bits>(values, firstLane(late), load<f64>(row), origin, onLattice);
    // The straight copy below must leave the hole as it is: it may be an entity outside this batch.
    if (sizeof<T>() === 8) store<u64>(row, load<u64>(values + <usize>firstLane(holes) * 8));
  }
  if (sizeof<T>() === 8) return changed | copyChanges(rows, values, count);
  let rest = lanes & firstLanes(count);
  if (isFloat<T>()) {
    const unbroken = <i32>ctz(~rest) & ~1;
    changed |= copyF32Changes(rows, values, unbroken, origin, onLattice);
    rest = unbroken === 0 ? rest : rest & ~firstLanes(unbroken);
  }
  for (; rest; rest &= rest - 1) {
    const lane = firstLane(rest);
    changed |= writeLane<T, Bits>(values, lane, load<f64>(rows + <usize>lane * 8), origin, onLattice);
  }
  return changed;
}

/** Fills a column of rows from the pages. `axis` is the origin's axis for a lattice column, or -1. */
export function gather(entryCount: i32, laneOffset: i32, type: i32, axis: i32, rows: i32): void {
  if (type === ColumnType.f64) gatherAs<f64>(entryCount, laneOffset, axis, false, rows);
  else if (type <= ColumnType.lattice) gatherAs<f32>(entryCount, laneOffset, axis, type === ColumnType.lattice, rows);
  else if (type === ColumnType.i32) gatherAs<i32>(entryCount, laneOffset, axis, false, rows);
  else if (type === ColumnType.u32) gatherAs<u32>(entryCount, laneOffset, axis, false, rows);
  else if (type === ColumnType.i16) gatherAs<i16>(entryCount, laneOffset, axis, false, rows);
  else if (type === ColumnType.u16) gatherAs<u16>(entryCount, laneOffset, axis, false, rows);
  else if (type === ColumnType.i8) gatherAs<i8>(entryCount, laneOffset, axis, false, rows);
  else gatherAs<u8>(entryCount, laneOffset, axis, false, rows);
}

function scatterEntry(entry: usize, laneOffset: i32, type: i32, axis: i32, rows: i32): u64 {
  if (type === ColumnType.f64) return scatterAs<f64, u64>(entry, laneOffset, axis, false, rows);
  if (type <= ColumnType.lattice)
    return scatterAs<f32, u32>(entry, laneOffset, axis, type === ColumnType.lattice, rows);
  if (type === ColumnType.i32) return scatterAs<i32, u32>(entry, laneOffset, axis, false, rows);
  if (type === ColumnType.u32) return scatterAs<u32, u32>(entry, laneOffset, axis, false, rows);
  if (type <= ColumnType.u16) return scatterAs<i32, u16>(entry, laneOffset, axis, false, rows);
  return scatterAs<i32, u8>(entry, laneOffset, axis, false, rows);
}

/**
 * Writes a column of checked rows to the pages, using the rows up, and adds to each entry's changed lanes. Unless
 * `stampOffset` is 0, those lanes also get `stamp` in that column.
 */
export function scatter(
  entryCount: i32,
  laneOffset: i32,
  type: i32,
  axis: i32,
  rows: i32,
  stampOffset: i32,
  stamp: i32,
): void {
  for (let index = 0; index < entryCount; index++) {
    const entry = entryAt(index);
    const changed = scatterEntry(entry, laneOffset, type, axis, rows);
    put<u64>(entry, BatchEntry.changedLow, get<u64>(entry, BatchEntry.changedLow) | changed);
    if (stampOffset) fillColumn(clusterOf(entry), stampOffset, changed, stamp);
  }
}

/** The greatest distance of some rows from a value, or NaN if one of them is. */
function farthest(rows: usize, count: i32, from: f64): f64 {
  const origin = f64x2.splat(from);
  const end = rows + <usize>count * 8;
  let low = v128.load64_splat(rows);
  let high = low;
  let at = rows;
  for (; at + 32 <= end; at += 32) {
    const first = v128.load(at);
    const second = v128.load(at, 16);
    low = f64x2.min(low, f64x2.min(first, second));
    high = f64x2.max(high, f64x2.max(first, second));
  }
  // The last three rows, which may repeat others, spare the tail a loop.
  for (let back: usize = 8; back <= 24; back += 8) {
    const row = v128.load64_splat(max(end - back, rows));
    low = f64x2.min(low, row);
    high = f64x2.max(high, row);
  }
  const both = f64x2.max(f64x2.sub(origin, low), f64x2.sub(high, origin));
  return max(f64x2.extract_lane(both, 0), f64x2.extract_lane(both, 1));
}

/**
 * Adds to each entry's suspects the rows whose interval along an axis is not plainly valid, small and at home.
 * `lowRows` and `highRows` are one column for a round body's centre.
 */
export function findSuspects(entryCount: i32, axis: i32, lowRows: i32, highRows: i32, cellHomeReach: f64): void {
  const maxWidth = f64x2.splat(cellSize);
  for (let index = 0; index < entryCount; index++) {
    const entry = entryAt(index);
    const cluster = clusterOf(entry);
    let origin = originOf(cluster, axis);
    let reach = <f64>get<f32>(cluster, Cluster.homeReach + axis);
    if (get<i32>(cluster, Cluster.credit) < 0 && !(get<i32>(cluster, Cluster.flags) & Flag.oversized)) {
      origin = (floor(origin * cellsPerUnit) + 0.5) * cellSize;
      reach = min(cellHomeReach, LAST_HOME_CELLS - abs(origin) * cellsPerUnit);
    }
    const doubledOrigin = f64x2.splat(origin * 2);
    const doubledReach = f64x2.splat(reach * cellSize * 2);
    const lows = rowsOf(entry, lowRows);
    const highs = rowsOf(entry, highRows);
    const count = <i32>popcnt(get<u64>(entry, BatchEntry.lanesLow));
    if (lowRows === highRows && farthest(lows, count, origin) <= reach * cellSize) continue;
    let bits = i64x2(1, 2);
    let suspects = i64x2.splat(0);
    for (let at: usize = 0; at < <usize>count * 8; at += 16) {
      const low = v128.load(lows + at);
      const high = v128.load(highs + at);
      let fine = f64x2.le(f64x2.abs(f64x2.sub(f64x2.add(low, high), doubledOrigin)), doubledReach);
      if (lowRows !== highRows)
        fine = v128.and(fine, v128.and(f64x2.le(low, high), f64x2.le(f64x2.sub(high, low), maxWidth)));
      suspects = v128.or(suspects, v128.andnot(bits, fine));
      bits = i64x2.shl(bits, 2);
    }
    const found = <u64>(i64x2.extract_lane(suspects, 0) | i64x2.extract_lane(suspects, 1)) & firstLanes(count);
    put<u64>(entry, BatchEntry.suspectsLow, get<u64>(entry, BatchEntry.suspectsLow) | found);
  }
}

/** Adds to each entry's suspects the rows whose radius is not plainly valid and small. */
export function findSuspectRadii(entryCount: i32, radiusRows: i32): void {
  for (let index = 0; index < entryCount; index++) {
    const entry = entryAt(index);
    const radii = rowsOf(entry, radiusRows);
    const limit = get<i32>(clusterOf(entry), Cluster.flags) & Flag.oversized ? -1 : cellSize / 2;
    let suspects = get<u64>(entry, BatchEntry.suspectsLow);
    for (let row = 0; row < <i32>popcnt(get<u64>(entry, BatchEntry.lanesLow)); row++) {
      const radius = load<f64>(radii + <usize>row * 8);
      if (!(radius >= 0 && radius <= limit)) suspects |= laneBit(row);
    }
    put<u64>(entry, BatchEntry.suspectsLow, suspects);
  }
}

/** Both functions work in whole groups of eight rows, which a column always has room for. */
export function copyRows(source: i32, target: i32, count: i32): void {
  for (let at: usize = 0; at < <usize>count * 8; at += 64) copyLine(pointer(source) + at, pointer(target) + at);
}

export function rowsDiffer(first: i32, second: i32, count: i32): bool {
  for (let at: usize = 0; at < <usize>count * 8; at += 64) {
    const a = pointer(first) + at;
    const b = pointer(second) + at;
    const low = v128.or(v128.xor(v128.load(a), v128.load(b)), v128.xor(v128.load(a, 16), v128.load(b, 16)));
    const high = v128.or(v128.xor(v128.load(a, 32), v128.load(b, 32)), v128.xor(v128.load(a, 48), v128.load(b, 48)));
    if (v128.any_true(v128.or(low, high))) return true;
  }
  return false;
}

/** Whether every row is in a range and, if `whole`, a whole number other than -0. */
export function rowsAreWithin(rows: i32, count: i32, low: f64, high: f64, whole: bool): bool {
  let fine = i64x2.splat(-1);
  for (let row = 0; row < count; row += 2) {
    const at = pointer(rows) + <usize>row * 8;
    const values = row + 1 < count ? v128.load(at) : v128.load64_splat(at);
    fine = v128.and(fine, v128.and(f64x2.ge(values, f64x2.splat(low)), f64x2.le(values, f64x2.splat(high))));
    if (whole) fine = v128.and(fine, i64x2.eq(values, f64x2.add(f64x2.trunc(values), f64x2.splat(0))));
  }
  return i64x2.all_true(fine);
}
