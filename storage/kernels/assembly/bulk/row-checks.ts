// Looks through the rows of a batch for what changed, and for what needs a closer look.

import { BatchEntry } from '../../../layout/batch';
import { Cluster, Flag } from '../../../layout/clusters';
import { cellSize, copyLine, get, laneBit, originOf, pointer, put } from '../common/memory';
import { highWords, middleOf, spreadWord } from '../common/vectors';
import { bitsOfEight, clusterOf, countOf, entryAt, firstLanes, halved, rowsOf } from './batch-entry';
import { areTooMany, chooseStrays, partitionHalfWidth, partitionMiddle } from './strays';

/**
 * Whether four values are plainly within a half width of `home`. It compares only the high words, in which a NaN is
 * above any half width, and a negative half width below any distance.
 */
function areNear(first: v128, second: v128, home: v128, halfWidthWords: v128): v128 {
  const offsets = highWords(f64x2.sub(first, home), f64x2.sub(second, home));
  return i32x4.lt_s(f32x4.abs(offsets), halfWidthWords);
}

function areSmall(low: v128, high: v128): v128 {
  return v128.and(f64x2.le(low, high), f64x2.le(f64x2.sub(high, low), f64x2.splat(cellSize)));
}

/** Tests four rows: a box's two sides along one axis, or a centre along two axes. */
function arePlain(isBox: bool, a: usize, b: usize, homeA: v128, homeB: v128, halfWidthA: v128, halfWidthB: v128): v128 {
  const firstA = v128.load(a);
  const secondA = v128.load(a, 16);
  const firstB = v128.load(b);
  const secondB = v128.load(b, 16);
  if (!isBox) return v128.and(areNear(firstA, secondA, homeA, halfWidthA), areNear(firstB, secondB, homeB, halfWidthB));
  const isNear = areNear(middleOf(firstA, firstB), middleOf(secondA, secondB), homeA, halfWidthA);
  return v128.and(isNear, halved(areSmall(firstA, firstB), areSmall(secondA, secondB)));
}

/** The rows of an entry that are not plainly within `halfWidth` of `middle`, each of which has a value for two axes. */
function rowsBeyond(isBox: bool, entry: usize, rowsA: i32, rowsB: i32, middle: v128, halfWidth: v128): u64 {
  const homeA = v128.shuffle<i64>(middle, middle, 0, 0);
  const homeB = v128.shuffle<i64>(middle, middle, 1, 1);
  const halfWidthA = spreadWord(halfWidth, 1);
  const halfWidthB = spreadWord(halfWidth, 3);
  const count = countOf(entry);
  let a = rowsOf(entry, rowsA);
  let b = rowsOf(entry, rowsB);
  let plain: u64 = 0;
  let row = 0;
  do {
    const first = arePlain(isBox, a, b, homeA, homeB, halfWidthA, halfWidthB);
    const second = arePlain(isBox, a + 32, b + 32, homeA, homeB, halfWidthA, halfWidthB);
    plain |= bitsOfEight(first, second) << (<u64>row);
    a += 64;
    b += 64;
    row += 8;
  } while (row < count);
  return firstLanes(count) & ~plain;
}

function findSuspectsAs(isBox: bool, entryCount: i32, axisA: i32, axisB: i32, rowsA: i32, rowsB: i32): void {
  for (let entry = entryAt(0); entry < entryAt(entryCount); entry += pointer(BatchEntry.words)) {
    const cluster = clusterOf(entry);
    const home = f64x2(originOf(cluster, axisA), originOf(cluster, axisB));
    const cells = f64x2(
      get<f32>(cluster, Cluster.homeHalfWidth + axisA),
      get<f32>(cluster, Cluster.homeHalfWidth + axisB),
    );
    let suspects = inline.always(rowsBeyond(isBox, entry, rowsA, rowsB, home, f64x2.mul(cells, f64x2.splat(cellSize))));
    if (areTooMany(suspects)) {
      const middle = f64x2(partitionMiddle(cluster, axisA), partitionMiddle(cluster, axisB));
      const halfWidth = f64x2(partitionHalfWidth(cluster, axisA), partitionHalfWidth(cluster, axisB));
      suspects = chooseStrays(entry, suspects, rowsBeyond(isBox, entry, rowsA, rowsB, middle, halfWidth));
    }
    put<u64>(entry, BatchEntry.suspectsLow, get<u64>(entry, BatchEntry.suspectsLow) | suspects);
  }
}

/** Adds to each entry's suspects the rows whose centre is not plainly at home along two axes, which may be the same. */
export function findSuspectCenters(entryCount: i32, a: i32, b: i32, rowsA: i32, rowsB: i32): void {
  inline.always(findSuspectsAs(false, entryCount, a, b, rowsA, rowsB));
}

/** Likewise for boxes that are not plainly valid, small and at home along one axis. */
export function findSuspectBoxes(entryCount: i32, axis: i32, lowRows: i32, highRows: i32): void {
  inline.always(findSuspectsAs(true, entryCount, axis, axis, lowRows, highRows));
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
