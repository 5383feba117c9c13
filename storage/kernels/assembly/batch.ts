// Moves columns between pages and the dense f64 rows of a batch.
//
// A cluster that gives n lanes to a batch fills n rows. Each of its lanes below n has the row of the same number, so
// most of a column is a straight copy; its lanes from n up take the rows of the holes, in order.

import { BatchEntry } from '../../batch-layout';
import { snapToLattice } from '../../lattice';
import { ColumnType } from '../../layout';
import { clusterOf, entryAt, firstLanes, rowsOf } from './batch-entry';
import { fillColumn } from './columns';
import { column, copyLine, firstLane, get, latticeStep, originOf, put } from './memory';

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
