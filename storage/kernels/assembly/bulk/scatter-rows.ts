// Writes each row of a bulk load to a lane of its own, anywhere in the world. Nearly every row misses the processor's
// page table cache, so the loops are short, and come back to a page while the cache still has it.

import { BatchColumn, RowTarget } from '../../../layout/batch';
import { ColumnType, Limit } from '../../../layout/clusters';
import { putId } from '../common/ids';
import { firstLane, get, joinLanes, pointer } from '../common/memory';
import { clusterAt, laneAt } from '../writes/locations';
import { columnAt, latticeOrigin } from './batch-entry';
import { encode } from './scatter';

/** Fewer than the pages that the first level of that cache holds. */
const ROWS_A_ROUND: usize = 32;

/** `start` and `end` count bytes of rows. A row's target is as long as its value. */
function scatterAs<T, Bits>(start: usize, end: usize, column: usize, targets: usize, onLattice: bool): void {
  const offset = <usize>get<i32>(column, BatchColumn.offset);
  const rows = pointer(get<i32>(column, BatchColumn.rows));
  for (let at = start; at < end; at += 8) {
    const location = get<i32>(targets + at, RowTarget.location);
    const pageEnd = <usize>get<u32>(targets + at, RowTarget.lastLaneOfPage);
    const lastLane = pageEnd & (<usize>Limit.lanes - 1);
    const values = pageEnd - lastLane + offset * (lastLane + 1);
    const origin = onLattice ? latticeOrigin(clusterAt(location), column) : 0;
    store<Bits>(values + <usize>laneAt(location) * sizeof<Bits>(), encode<T, Bits>(rows + at, origin, onLattice));
  }
}

/** Writes the listed columns. `targetRows` has a `RowTarget` for each row. */
export function scatterRows(rowCount: i32, columnCount: i32, targetRows: i32): void {
  const targets = pointer(targetRows);
  const length = <usize>rowCount * 8;
  for (let start: usize = 0; start < length; start += ROWS_A_ROUND * 8) {
    const end = min(start + ROWS_A_ROUND * 8, length);
    for (let column = columnAt(0); column < columnAt(columnCount); column += pointer(BatchColumn.words)) {
      const type = get<i32>(column, BatchColumn.type);
      if (type === ColumnType.f64) scatterAs<f64, u64>(start, end, column, targets, false);
      else if (type <= ColumnType.lattice)
        scatterAs<f32, u32>(start, end, column, targets, type === ColumnType.lattice);
      else if (type <= ColumnType.u32) scatterAs<i64, u32>(start, end, column, targets, false);
      else if (type <= ColumnType.u16) scatterAs<i64, u16>(start, end, column, targets, false);
      else scatterAs<i64, u8>(start, end, column, targets, false);
    }
  }
}

/** Gives some lanes of a cluster the ids in as many rows, in order. */
export function writeIds(cluster: i32, low: i32, high: i32, idRows: i32): void {
  let row = pointer(idRows);
  for (let rest = joinLanes(low, high); rest; rest &= rest - 1, row += 8)
    putId(pointer(cluster), firstLane(rest), load<f64>(row));
}
