import { idAt } from '../common/ids';
import { copyClusterIds } from '../reads/copy-lanes';
import { touchBatch } from './batch-entry';
// Copies columns from pages to the dense f64 rows of a batch. It finishes a cluster before the next, so that each
// loop runs as often as the one before it, which the processor can predict.

import { BatchColumn, BatchEntry } from '../../../layout/batch';
import { Cluster, ColumnType } from '../../../layout/clusters';
import { copyLine, firstLane, get, pointer } from '../common/memory';
import { clusterOf, columnAt, countOf, entryAt, firstLanes, lanesOf, latticeOrigin, rowsOf } from './batch-entry';

function widenPair(values: usize, rows: usize, origin: f64, onLattice: bool): void {
  const pair = f64x2.promote_low_f32x4(v128.load64_zero(values));
  v128.store(rows, onLattice ? f64x2.add(pair, f64x2.splat(origin)) : pair);
}

/** Whole vectors overshoot into the next entry's rows, which are written afterwards. */
function gatherAs<T>(values: usize, rows: usize, lanes: u64, count: i32, origin: f64, onLattice: bool): void {
  const end = rows + <usize>count * 8;
  const step: usize = isFloat<T>() ? 8 : 1;
  let from = values;
  let to = rows;
  do {
    if (!isFloat<T>()) store<f64>(to, <f64>load<T>(from));
    else if (sizeof<T>() === 8) copyLine(from, to);
    else {
      widenPair(from, to, origin, onLattice);
      widenPair(from + 8, to + 16, origin, onLattice);
      widenPair(from + 16, to + 32, origin, onLattice);
      widenPair(from + 24, to + 48, origin, onLattice);
    }
    from += step * sizeof<T>();
    to += step * 8;
  } while (to < end);
  let late = lanes & ~firstLanes(count);
  for (let holes = ~lanes; late; holes &= holes - 1, late &= late - 1) {
    const value = <f64>load<T>(values + <usize>firstLane(late) * sizeof<T>());
    store<f64>(rows + <usize>firstLane(holes) * 8, onLattice ? value + origin : value);
  }
}

function gatherIntegers(type: i32, values: usize, rows: usize, lanes: u64, count: i32): void {
  if (type === ColumnType.i32) gatherAs<i32>(values, rows, lanes, count, 0, false);
  else if (type === ColumnType.u32) gatherAs<u32>(values, rows, lanes, count, 0, false);
  else if (type === ColumnType.i16) gatherAs<i16>(values, rows, lanes, count, 0, false);
  else if (type === ColumnType.u16) gatherAs<u16>(values, rows, lanes, count, 0, false);
  else if (type === ColumnType.i8) gatherAs<i8>(values, rows, lanes, count, 0, false);
  else gatherAs<u8>(values, rows, lanes, count, 0, false);
}

function gatherIds(cluster: usize, rows: usize, lanes: u64, count: i32): void {
  // The lanes below `count` go to their own rows, vacant ones too, whose rows the late lanes then take.
  copyClusterIds(cluster, firstLanes(count), rows);
  let late = lanes & ~firstLanes(count);
  for (let holes = ~lanes; late; holes &= holes - 1, late &= late - 1) {
    store<f64>(rows + <usize>firstLane(holes) * 8, idAt(cluster, firstLane(late)));
  }
}

/** Fills the rows of the listed columns. */
export function gather(entryCount: i32, columnCount: i32): void {
  touchBatch(entryCount, columnCount);
  for (let entry = entryAt(0); entry < entryAt(entryCount); entry += pointer(BatchEntry.words)) {
    const cluster = clusterOf(entry);
    const page = pointer(get<i32>(cluster, Cluster.page));
    const capacity = get<i32>(cluster, Cluster.capacity);
    const lanes = lanesOf(entry);
    const count = countOf(entry);
    const firstRow = rowsOf(entry, 0);
    for (let column = columnAt(0); column < columnAt(columnCount); column += pointer(BatchColumn.words)) {
      const type = get<i32>(column, BatchColumn.type);
      const values = page + <usize>(get<i32>(column, BatchColumn.offset) * capacity);
      const rows = firstRow + pointer(get<i32>(column, BatchColumn.rows));
      if (type === ColumnType.f64) inline.always(gatherAs<f64>(values, rows, lanes, count, 0, false));
      else if (type === ColumnType.f32) inline.always(gatherAs<f32>(values, rows, lanes, count, 0, false));
      else if (type === ColumnType.id) gatherIds(cluster, rows, lanes, count);
      else if (type !== ColumnType.lattice) inline.always(gatherIntegers(type, values, rows, lanes, count));
      else inline.always(gatherAs<f32>(values, rows, lanes, count, latticeOrigin(cluster, column), true));
    }
  }
}
