// Copies columns from pages to the dense f64 rows of a batch. It finishes a cluster before the next, so that each
// loop runs as often as the one before it, which the processor can predict.

import { BatchColumn, BatchEntry } from '../../../layout/batch';
import { Cluster, ColumnType } from '../../../layout/clusters';
import { decode } from '../common/decode';
import { idAt } from '../common/ids';
import { copyLine, firstLane, get, pointer } from '../common/memory';
import { VECTOR_LANES } from '../common/vectors';
import { copyClusterIds } from '../reads/copy-ids';
import { copyValues } from '../reads/copy-lanes';
import {
  clusterOf,
  columnAt,
  countOf,
  entryAt,
  firstLanes,
  lanesOf,
  latticeOrigin,
  rowsOf,
  touchBatch,
} from './batch-entry';

function widenPair(type: i32, values: usize, rows: usize, origin: f64): void {
  const pair = f64x2.promote_low_f32x4(v128.load64_zero(values));
  v128.store(rows, type === ColumnType.lattice ? f64x2.add(pair, f64x2.splat(origin)) : pair);
}

function gatherFloats(type: i32, values: usize, rows: usize, count: i32, origin: f64): void {
  const end = rows + <usize>count * 8;
  let from = values;
  let to = rows;
  do {
    if (type === ColumnType.f64) copyLine(from, to);
    else {
      widenPair(type, from, to, origin);
      widenPair(type, from + 8, to + 16, origin);
      widenPair(type, from + 16, to + 32, origin);
      widenPair(type, from + 24, to + 48, origin);
    }
    from += type === ColumnType.f64 ? VECTOR_LANES * 8 : VECTOR_LANES * 4;
    to += VECTOR_LANES * 8;
  } while (to < end);
}

/**
 * The lanes below `count` go to their own rows, vacant ones too, whose rows the late lanes then take. It overshoots into
 * the next entry's rows, which are written afterwards.
 */
function gatherAs(type: i32, cluster: usize, values: usize, rows: usize, lanes: u64, count: i32, origin: f64): void {
  if (type <= ColumnType.lattice) inline.always(gatherFloats(type, values, rows, count, origin));
  else if (type === ColumnType.id) copyClusterIds(cluster, firstLanes(count), rows);
  else copyValues(type, values, firstLanes(count), rows);
  let late = lanes & ~firstLanes(count);
  for (let holes = ~lanes; late; holes &= holes - 1, late &= late - 1) {
    const lane = firstLane(late);
    const value = type === ColumnType.id ? idAt(cluster, lane) : inline.always(decode(type, values, <usize>lane));
    store<f64>(rows + <usize>firstLane(holes) * 8, type === ColumnType.lattice ? value + origin : value);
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
      // A constant type lets the compiler drop every test of it.
      if (type === ColumnType.f64) inline.always(gatherAs(ColumnType.f64, cluster, values, rows, lanes, count, 0));
      else if (type === ColumnType.f32) inline.always(gatherAs(ColumnType.f32, cluster, values, rows, lanes, count, 0));
      else gatherAs(type, cluster, values, rows, lanes, count, latticeOrigin(cluster, column));
    }
  }
}
