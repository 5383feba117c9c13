// Looks through the rows of a batch for what changed, and for what needs a closer look.

import { BatchEntry, Credit } from '../../../layout/batch';
import { Cluster, Flag, LAST_HOME_CELLS } from '../../../layout/clusters';
import { cellSize, cellsPerUnit, copyLine, get, laneBit, originOf, pointer, put } from '../common/memory';
import { bitsOfEight, clusterOf, countOf, entryAt, firstLanes, halved, rowsOf } from './batch-entry';

function isNear(values: v128, home: v128, reach: v128): v128 {
  return f64x2.le(f64x2.abs(f64x2.sub(values, home)), reach);
}

/** Tests two rows: a box's two sides along one axis, or a centre along two axes. */
function arePlain(isBox: bool, a: usize, b: usize, homeA: v128, homeB: v128, reachA: v128, reachB: v128): v128 {
  const first = v128.load(a);
  const second = v128.load(b);
  if (!isBox) return v128.and(isNear(first, homeA, reachA), isNear(second, homeB, reachB));
  const isSmall = v128.and(f64x2.le(first, second), f64x2.le(f64x2.sub(second, first), f64x2.splat(cellSize)));
  return v128.and(isSmall, isNear(f64x2.mul(f64x2.add(first, second), f64x2.splat(0.5)), homeA, reachA));
}

function findSuspectsAs(
  isBox: bool,
  entryCount: i32,
  axisA: i32,
  axisB: i32,
  rowsA: i32,
  rowsB: i32,
  cellReach: f64,
): void {
  for (let entry = entryAt(0); entry < entryAt(entryCount); entry += pointer(BatchEntry.words)) {
    const cluster = clusterOf(entry);
    let home = f64x2(originOf(cluster, axisA), originOf(cluster, axisB));
    let reach = f64x2(get<f32>(cluster, Cluster.homeReach + axisA), get<f32>(cluster, Cluster.homeReach + axisB));
    if (get<i32>(cluster, Cluster.credit) < Credit.limit && !(get<i32>(cluster, Cluster.flags) & Flag.oversized)) {
      const cell = f64x2.add(f64x2.floor(f64x2.mul(home, f64x2.splat(cellsPerUnit))), f64x2.splat(0.5));
      home = f64x2.mul(cell, f64x2.splat(cellSize));
      reach = f64x2.min(f64x2.splat(cellReach), f64x2.sub(f64x2.splat(LAST_HOME_CELLS), f64x2.abs(cell)));
    }
    reach = f64x2.mul(reach, f64x2.splat(cellSize));
    const homeA = f64x2.splat(f64x2.extract_lane(home, 0));
    const homeB = f64x2.splat(f64x2.extract_lane(home, 1));
    const reachA = f64x2.splat(f64x2.extract_lane(reach, 0));
    const reachB = f64x2.splat(f64x2.extract_lane(reach, 1));
    const count = countOf(entry);
    let a = rowsOf(entry, rowsA);
    let b = rowsOf(entry, rowsB);
    let plain: u64 = 0;
    let row = 0;
    do {
      const first = halved(
        arePlain(isBox, a, b, homeA, homeB, reachA, reachB),
        arePlain(isBox, a + 16, b + 16, homeA, homeB, reachA, reachB),
      );
      const second = halved(
        arePlain(isBox, a + 32, b + 32, homeA, homeB, reachA, reachB),
        arePlain(isBox, a + 48, b + 48, homeA, homeB, reachA, reachB),
      );
      plain |= bitsOfEight(first, second) << (<u64>row);
      a += 64;
      b += 64;
      row += 8;
    } while (row < count);
    put<u64>(entry, BatchEntry.suspectsLow, get<u64>(entry, BatchEntry.suspectsLow) | (firstLanes(count) & ~plain));
  }
}

/**
 * Adds to each entry's suspects the rows whose centre is not plainly at home along two axes, which may be the same.
 * To a cluster in debt, home is all within `cellReach` of its cell's middle.
 */
export function findSuspectCenters(entryCount: i32, a: i32, b: i32, rowsA: i32, rowsB: i32, cellReach: f64): void {
  inline.always(findSuspectsAs(false, entryCount, a, b, rowsA, rowsB, cellReach));
}

/** Likewise for boxes that are not plainly valid, small and at home along one axis. */
export function findSuspectBoxes(entryCount: i32, axis: i32, lowRows: i32, highRows: i32, cellReach: f64): void {
  inline.always(findSuspectsAs(true, entryCount, axis, axis, lowRows, highRows, cellReach));
}

/** Adds to each entry's suspects the rows whose radius is not plainly valid and small. */
export function findSuspectRadii(entryCount: i32, radiusRows: i32): void {
  for (let index = 0; index < entryCount; index++) {
    const entry = entryAt(index);
    const radii = rowsOf(entry, radiusRows);
    const limit = get<i32>(clusterOf(entry), Cluster.flags) & Flag.oversized ? -1 : cellSize / 2;
    let suspects = get<u64>(entry, BatchEntry.suspectsLow);
    for (let row = 0; row < countOf(entry); row++) {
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
