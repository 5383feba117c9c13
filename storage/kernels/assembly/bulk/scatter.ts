// Writes the checked rows of a batch to the pages, a cluster at a time, and finds the lanes that this changes.

import { BatchArea, BatchColumn, BatchEntry } from '../../../layout/batch';
import { Cluster, ColumnType, Lane } from '../../../layout/clusters';
import { Section } from '../../../layout/globals';
import { snapToLattice } from '../../../layout/lattice';
import { copyLine, firstLane, get, latticeStep, occupancy, pointer, put } from '../common/memory';
import { joinHalves, VECTOR_LANES } from '../common/vectors';
import { markLanes } from '../writes/columns';
import {
  bitsOfEight,
  clusterOf,
  columnAt,
  countOf,
  entryAt,
  firstLanes,
  halved,
  lanesOf,
  latticeOrigin,
  rowsOf,
} from './batch-entry';

/** A row as the bits that a column of `T` stores. */
export function encode<T, Bits>(row: usize, origin: f64, onLattice: bool): Bits {
  if (sizeof<Bits>() === 8) return load<Bits>(row);
  const value = load<f64>(row);
  if (!isFloat<T>()) return <Bits>(<T>value);
  return <Bits>reinterpret<u32>(<f32>(onLattice ? snapToLattice(value, latticeStep) - origin : value));
}

/** Writes some lanes from as many rows, in order. Returns the lanes that changed. */
function writeLanes<T, Bits>(
  values: usize,
  lanes: u64,
  rows: usize,
  rowSet: u64,
  origin: f64,
  onLattice: bool,
  writes: bool,
): u64 {
  let changed: u64 = 0;
  for (; lanes; lanes &= lanes - 1, rowSet &= rowSet - 1) {
    const at = values + <usize>firstLane(lanes) * sizeof<Bits>();
    const bits = encode<T, Bits>(rows + <usize>firstLane(rowSet) * 8, origin, onLattice);
    changed |= (<u64>(load<Bits>(at) !== bits)) << ctz(lanes);
    if (writes) store<Bits>(at, bits);
  }
  return changed;
}

function scatterByLane<T, Bits>(values: usize, rows: usize, lanes: u64, count: i32, origin: f64, onLattice: bool): u64 {
  const early = lanes & firstLanes(count);
  const changed = writeLanes<T, Bits>(values, early, rows, early, origin, onLattice, true);
  return changed | writeLanes<T, Bits>(values, lanes ^ early, rows, ~lanes, origin, onLattice, true);
}

function narrowPair(rows: usize, origin: f64, onLattice: bool): v128 {
  if (!onLattice) return f32x4.demote_f64x2_zero(v128.load(rows));
  const pair = f64x2(snapToLattice(load<f64>(rows), latticeStep), snapToLattice(load<f64>(rows, 8), latticeStep));
  return f32x4.demote_f64x2_zero(f64x2.sub(pair, f64x2.splat(origin)));
}

function replacePair(at: usize, pair: v128): v128 {
  const same = i64x2.eq(pair, v128.load(at));
  v128.store(at, pair);
  return same;
}

/** Writes four lanes of floats, and says which were the same already. */
function replaceFour<T>(values: usize, rows: usize, origin: f64, onLattice: bool): v128 {
  if (sizeof<T>() === 8) {
    return halved(replacePair(values, v128.load(rows)), replacePair(values + 16, v128.load(rows, 16)));
  }
  const four = joinHalves(narrowPair(rows, origin, onLattice), narrowPair(rows + 16, origin, onLattice));
  const same = i32x4.eq(four, v128.load(values));
  v128.store(values, four);
  return same;
}

/** Copies some lanes to the same lanes of another column. */
function copySameLanes<Bits>(from: usize, to: usize, lanes: u64): void {
  for (; lanes; lanes &= lanes - 1) {
    const at = <usize>firstLane(lanes) * sizeof<Bits>();
    store<Bits>(to + at, load<Bits>(from + at));
  }
}

/**
 * Writes floats eight lanes at a time. That leaves rubbish in vacant lanes, and runs over late ones and `otherLanes`,
 * which are put right afterwards. Unless it `compares`, it takes every lane to have changed.
 */
function scatterByVector<T, Bits>(
  values: usize,
  rows: usize,
  lanes: u64,
  count: i32,
  otherLanes: u64,
  origin: f64,
  onLattice: bool,
  compares: bool,
): u64 {
  const saved = pointer(Section.workspace + BatchArea.otherLanes);
  copySameLanes<Bits>(values, saved, otherLanes);
  const late = lanes & ~firstLanes(count);
  const lateChanges = compares
    ? inline.always(writeLanes<T, Bits>(values, late, rows, ~lanes, origin, onLattice, false))
    : 0;
  let same: u64 = 0;
  let lane: usize = 0;
  do {
    const to = values + lane * sizeof<T>();
    const from = rows + lane * 8;
    if (!compares && sizeof<T>() === 8) copyLine(from, to);
    else {
      const first = replaceFour<T>(to, from, origin, onLattice);
      same |= bitsOfEight(first, replaceFour<T>(to + 4 * sizeof<T>(), from + 32, origin, onLattice)) << (<u64>lane);
    }
    lane += VECTOR_LANES;
  } while (lane < <usize>count);
  inline.always(writeLanes<T, Bits>(values, late, rows, ~lanes, origin, onLattice, true));
  copySameLanes<Bits>(saved, values, otherLanes);
  return compares ? ((lanes ^ late) & ~same) | lateChanges : lanes;
}

function scatterNarrow(entry: usize, column: usize, values: usize, rows: usize, otherLanes: u64): u64 {
  const type = get<i32>(column, BatchColumn.type);
  const lanes = lanesOf(entry);
  const count = countOf(entry);
  if (type <= ColumnType.lattice) {
    const onLattice = type === ColumnType.lattice;
    const origin = latticeOrigin(clusterOf(entry), column);
    return get<i32>(clusterOf(entry), Cluster.capacity) >= VECTOR_LANES
      ? scatterByVector<f32, u32>(values, rows, lanes, count, otherLanes, origin, onLattice, true)
      : scatterByLane<f32, u32>(values, rows, lanes, count, origin, onLattice);
  }
  if (type <= ColumnType.u32) return scatterByLane<i64, u32>(values, rows, lanes, count, 0, false);
  if (type <= ColumnType.u16) return scatterByLane<i64, u16>(values, rows, lanes, count, 0, false);
  return scatterByLane<i64, u8>(values, rows, lanes, count, 0, false);
}

/** Writes the listed columns, sets each entry's changed lanes, and stamps them. The caller must commit them. */
export function scatter(entryCount: i32, columnCount: i32, stamp: i32): void {
  for (let entry = entryAt(0); entry < entryAt(entryCount); entry += pointer(BatchEntry.words)) {
    const cluster = clusterOf(entry);
    const page = pointer(get<i32>(cluster, Cluster.page));
    const capacity = get<i32>(cluster, Cluster.capacity);
    const lanes = lanesOf(entry);
    const count = countOf(entry);
    const otherLanes = occupancy(cluster) & ~lanes & firstLanes((count + VECTOR_LANES - 1) & -VECTOR_LANES);
    const firstRow = rowsOf(entry, 0);
    let allChanges: u64 = 0;
    for (let column = columnAt(0); column < columnAt(columnCount); column += pointer(BatchColumn.words)) {
      const values = page + <usize>(get<i32>(column, BatchColumn.offset) * capacity);
      const rows = firstRow + pointer(get<i32>(column, BatchColumn.rows));
      let changed: u64;
      if (get<i32>(column, BatchColumn.type) !== ColumnType.f64)
        changed = scatterNarrow(entry, column, values, rows, otherLanes);
      else if (capacity < VECTOR_LANES)
        changed = inline.always(scatterByLane<f64, u64>(values, rows, lanes, count, 0, false));
      else if (allChanges === lanes)
        changed = inline.always(scatterByVector<f64, u64>(values, rows, lanes, count, otherLanes, 0, false, false));
      else changed = inline.always(scatterByVector<f64, u64>(values, rows, lanes, count, otherLanes, 0, false, true));
      allChanges |= changed;
    }
    put<u64>(entry, BatchEntry.changedLow, allChanges);
    if (allChanges) inline.always(markLanes(cluster, Cluster.changes, Lane.changedAt, allChanges, stamp));
  }
}
