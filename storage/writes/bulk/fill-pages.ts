// The second half of a bulk load: it writes the rows to the lanes that were claimed for them. Nothing here can fail.

import { RowTarget } from '../../layout/batch.js';
import { Cluster, Lane, Run } from '../../layout/clusters.js';
import { locationOf, lowestBit, type RunList } from '../../layout/lanes.js';
import type { Arena } from '../../memory/arena.js';
import type { Archetype } from '../../schema/archetype.js';
import { Arrival } from '../../space/spots.js';
import type { Store } from '../../store.js';
import { Batch } from './batch.js';
import type { PartitionSort } from './partition-sort.js';
import type { SpawnColumns } from './spawn-columns.js';

/** More columns would leave room for too few rows in each batch. */
const COLUMNS_A_PASS = 24;

/** `runs` has a lane for each of the sorter's arrivals, in order. Returns a `RowTarget` for each row. */
export function fillPages(
  store: Store,
  table: Archetype,
  columns: SpawnColumns,
  ids: Float64Array,
  sorter: PartitionSort,
  runs: RunList,
): Int32Array {
  const targets = sorter.unsorted;
  store.workspace.use('spawnMany', () => {
    assignLanes(store.arena, runs, sorter.arrivals.words, ids, columns.ids === undefined, targets);
    writeColumns(store.arena, table, columns, targets);
  });
  for (let at = 0; at < runs.length; at += Run.words)
    finishRun(store, table, runs.words, at, columns.numbers[table.category.index]);
  return targets;
}

/** Writes the ids to the lanes, and notes each row's target. */
function assignLanes(
  arena: Arena,
  { words, length }: RunList,
  arrivals: Int32Array,
  ids: Float64Array,
  areConsecutive: boolean,
  targets: Int32Array,
): void {
  const { i32, f64, kernels } = arena;
  const idRows = new Batch(arena, 1).rowsAddress(0);
  const firstId = ids[0];
  let arrival: number = Arrival.row;
  for (let at = 0; at < length; at += Run.words) {
    const cluster = words[at + Run.cluster];
    const lastLaneOfPage = (i32[cluster + Cluster.page] << 2) | (i32[cluster + Cluster.capacity] - 1);
    let idRow = idRows >> 1;
    for (let half = 0; half < 2; half++) {
      const first = locationOf(cluster, half * 32);
      for (let rest = words[at + Run.low + half]; rest !== 0; rest &= (rest - 1) | 0) {
        const row = arrivals[arrival];
        const target = Math.imul(row, RowTarget.words);
        targets[target | RowTarget.location] = first | lowestBit(rest);
        targets[target | RowTarget.lastLaneOfPage] = lastLaneOfPage;
        // Reading an id misses the cache.
        f64[idRow++] = areConsecutive ? firstId + row : ids[row];
        arrival = (arrival + Arrival.words) | 0;
      }
    }
    kernels.writeIds(cluster, words[at + Run.low], words[at + Run.high], idRows);
  }
}

/** Goes through the rows in the caller's order: scattered writes wait less for memory than scattered reads would. */
function writeColumns(arena: Arena, table: Archetype, { count, numbers }: SpawnColumns, targets: Int32Array): void {
  const columns = table.columns.filter((column) => column !== table.category || numbers[column.index].length > 1);
  while (columns.length > 0) {
    const pass = columns.splice(0, COLUMNS_A_PASS);
    const batch = new Batch(arena, pass.length + 1);
    for (let start = 0; start < count; start += batch.maxRows) {
      const end = Math.min(start + batch.maxRows, count);
      for (let position = 0; position < pass.length; position++) {
        batch.load(batch.rowsAddress(position), numbers[pass[position].index], start, end);
        batch.list(pass[position], batch.rowsAddress(position));
      }
      batch.scatterTo(targets.subarray(start * RowTarget.words, end * RowTarget.words));
    }
  }
}

function finishRun(store: Store, table: Archetype, runs: Int32Array, at: number, categories: Float64Array): void {
  const { kernels } = store.arena;
  const cluster = runs[at + Run.cluster];
  const low = runs[at + Run.low];
  const high = runs[at + Run.high];
  kernels.fillLanes(cluster, Lane.bornAt, low, high, store.clock.stamp);
  store.arrivals.mark(cluster, low, high);
  store.changes.mark(cluster, low, high);
  store.arena.kernels.refit(cluster, (1 << table.geometryCount) - 1);
  if (categories.length > 1) store.clusters.recountCategories(cluster);
  else {
    kernels.fillLanes(cluster, Lane.category, low, high, categories[0] | 0);
    store.clusters.addCategory(cluster, categories[0]);
  }
}
