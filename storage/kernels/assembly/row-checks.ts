import { BatchEntry } from '../../batch-layout';
import { Cluster, Flag, LAST_HOME_CELLS } from '../../layout';
import { clusterOf, entryAt, firstLanes, rowsOf } from './batch-entry';
import { cellSize, cellsPerUnit, copyLine, get, laneBit, originOf, pointer, put } from './memory';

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

/** This and `rowsDiffer` work in whole groups of eight rows, which a column always has room for. */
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
