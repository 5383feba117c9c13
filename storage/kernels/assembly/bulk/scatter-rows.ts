// Writes each row of a bulk load to a lane of its own, anywhere in the world. Nearly every write misses the cache, so
// each loop is kept short enough for the processor to have a dozen of them under way.

import { BatchColumn } from '../../../layout/batch';
import { Cluster, ColumnType } from '../../../layout/clusters';
import { putId } from '../common/ids';
import { get, pointer } from '../common/memory';
import { clusterAt, laneAt } from '../writes/locations';
import { columnAt, latticeOrigin } from './batch-entry';
import { encode } from './scatter';

/** A row's target is its page's pointer plus its lane, like a location, and then the page's capacity. */
function findTargets(count: usize, locations: usize, targets: usize): void {
  for (let row: usize = 0; row < count; row++) {
    const location = load<i32>(locations + row * 4);
    const page = pointer(get<i32>(clusterAt(location), Cluster.page));
    const capacity = <u64>get<u32>(clusterAt(location), Cluster.capacity);
    store<u64>(targets + row * 8, <u64>(page + <usize>laneAt(location)) | (capacity << 32));
  }
}

function scatterAs<T, Bits>(count: usize, column: usize, locations: usize, targets: usize, onLattice: bool): void {
  const offset = <usize>get<i32>(column, BatchColumn.offset);
  const rows = pointer(get<i32>(column, BatchColumn.rows));
  for (let at: usize = 0; at < count * 8; at += 8) {
    const target = load<u64>(targets + at);
    const lane = <usize>laneAt(<i32>target);
    const values = <usize>target - lane + offset * <usize>(target >> 32);
    const origin = onLattice ? latticeOrigin(clusterAt(load<i32>(locations + at / 2)), column) : 0;
    store<Bits>(values + lane * sizeof<Bits>(), encode<T, Bits>(rows + at, origin, onLattice));
  }
}

function scatterIds(count: usize, rows: usize, locations: usize): void {
  for (let row: usize = 0; row < count; row++) {
    const location = load<i32>(locations + row * 4);
    putId(clusterAt(location), laneAt(location), load<f64>(rows + row * 8));
  }
}

/** Writes the listed columns. `locationRows` has an i32 for each row, and `spareRows` is a column to work in. */
export function scatterRows(rowCount: i32, columnCount: i32, locationRows: i32, spareRows: i32): void {
  const count = <usize>rowCount;
  const locations = pointer(locationRows);
  const targets = pointer(spareRows);
  findTargets(count, locations, targets);
  for (let column = columnAt(0); column < columnAt(columnCount); column += pointer(BatchColumn.words)) {
    const type = get<i32>(column, BatchColumn.type);
    if (type === ColumnType.f64) scatterAs<f64, u64>(count, column, locations, targets, false);
    else if (type === ColumnType.id) scatterIds(count, pointer(get<i32>(column, BatchColumn.rows)), locations);
    else if (type <= ColumnType.lattice)
      scatterAs<f32, u32>(count, column, locations, targets, type === ColumnType.lattice);
    else if (type <= ColumnType.u32) scatterAs<i64, u32>(count, column, locations, targets, false);
    else if (type <= ColumnType.u16) scatterAs<i64, u16>(count, column, locations, targets, false);
    else scatterAs<i64, u8>(count, column, locations, targets, false);
  }
}
