// The bulk load: sorts rows by partition, claims lanes for all of them, and only then fills the pages, a column of a
// batch at a time. If anything is refused, every claim is given back.

import { type Archetype, ID_COLUMN } from './archetype.js';
import { Arrival } from './arrivals.js';
import { Batch, laneOfRow } from './batch.js';
import { checkUnused } from './entities.js';
import { countLanes, locationOf, Run, RunList } from './lanes.js';
import { BatchEntry, Lane } from './layout.js';
import { vacate } from './migration.js';
import { Group, type Sorted, sortByPartition } from './partition-sort.js';
import type { Values } from './row.js';
import { checkSpawnColumns, type SpawnColumns } from './spawn-columns.js';
import type { Store } from './store.js';

/** Stands in the directory for an id that is about to be spawned, so that a second row cannot take it. */
const CLAIMED = 1;

export function spawnMany(store: Store, table: Archetype, values: Values): Float64Array {
  store.trim();
  store.beginWrite();
  const columns = checkSpawnColumns(table, values);
  const sorted = sortByPartition(store, table, columns);
  const ids = new Float64Array(columns.count);
  const entries = new Int32Array(columns.count);
  const runs = new RunList();
  try {
    claimIds(store, columns, ids, entries);
    claimLanes(store, table, sorted, runs);
    for (const [{ index }, blobs] of columns.blobs) {
      for (let row = 0; row < ids.length; row++)
        columns.numbers[index][row] = store.blobs.store(blobs[row % blobs.length]);
    }
  } catch (error) {
    for (const { index } of columns.blobs.keys()) for (const blob of columns.numbers[index]) store.blobs.free(blob);
    for (let at = 0; at < runs.length; at += Run.words) {
      vacate(store, table, runs.words[at + Run.cluster], runs.words[at + Run.low], runs.words[at + Run.high]);
    }
    for (let row = 0; row < ids.length && entries[row] !== 0; row++) store.directory.remove(ids[row]);
    throw error;
  }
  fillPages(store, table, columns, sorted.arrivals, runs, ids, entries);
  store.directory.retireId(highest(ids));
  store.countEntities(table, ids.length);
  store.repairQueue.earn(ids.length);
  return ids;
}

function highest(ids: Float64Array): number {
  let max = 0;
  for (let row = 0; row < ids.length; row++) if (ids[row] > max) max = ids[row];
  return max;
}

/** Fills `ids`, and `entries` with the directory word of each. */
function claimIds(store: Store, columns: SpawnColumns, ids: Float64Array, entries: Int32Array): void {
  const { directory } = store;
  const nextId = columns.ids === undefined ? directory.offer(ids.length) : 0;
  for (let row = 0; row < ids.length; row++) {
    const id = columns.ids === undefined ? nextId + row : directory.checkChosen(columns.ids[row]);
    if (columns.ids !== undefined) checkUnused(store, id);
    ids[row] = id;
    entries[row] =
      row > 0 && id === ids[row - 1] + 1
        ? directory.prepareNext(ids[row], entries[row - 1])
        : directory.prepare(ids[row]);
    store.arena.i32[entries[row]] = CLAIMED;
  }
}

function claimLanes(store: Store, table: Archetype, { arrivals, groups, order }: Sorted, runs: RunList): void {
  const { filing } = store;
  let start = 0;
  for (const group of order) {
    for (let axis = 0; axis < 3; axis++) filing.place.key[axis] = groups[group + Group.key + axis];
    filing.place.flags = groups[group + Group.flags];
    store.pager?.beforeFiling(table, filing.place);
    filing.claimMany(table, arrivals, start, groups[group + Group.end], runs);
    start = groups[group + Group.end];
  }
}

function fillPages(
  store: Store,
  table: Archetype,
  { numbers }: SpawnColumns,
  arrivals: Int32Array,
  runs: RunList,
  ids: Float64Array,
  entries: Int32Array,
): void {
  const batch = new Batch(store.arena, 1);
  const address = batch.rowsAddress(0);
  const rows = batch.view(address);
  const sourceRows = new Int32Array(batch.maxRows);
  for (let at = 0, arrival = 0; at < runs.length; arrival += batch.rowCount * Arrival.words) {
    at = batch.take(runs.words, at, runs.length);
    for (let row = 0; row < batch.rowCount; row++)
      sourceRows[row] = arrivals[arrival + row * Arrival.words + Arrival.row];
    pick(ids, sourceRows, batch.rowCount, rows);
    batch.scatter(ID_COLUMN, address);
    for (const column of table.columns) {
      pick(numbers[column.index], sourceRows, batch.rowCount, rows);
      batch.scatter(column, address);
    }
    const categories = numbers[table.category.index];
    for (let index = 0; index < batch.entryCount; index++) {
      finishRun(store, table, batch.entry(index), sourceRows, entries, categories);
    }
  }
}

function pick(values: Float64Array, sourceRows: Int32Array, count: number, rows: Float64Array): void {
  if (values.length === 1) for (let row = 0; row < count; row++) rows[row] = values[0];
  else for (let row = 0; row < count; row++) rows[row] = values[sourceRows[row]];
}

function finishRun(
  store: Store,
  table: Archetype,
  entry: number,
  sourceRows: Int32Array,
  entries: Int32Array,
  categories: Float64Array,
): void {
  const { i32, kernels } = store.arena;
  const cluster = i32[entry + BatchEntry.cluster];
  const low = i32[entry + BatchEntry.lanesLow];
  const high = i32[entry + BatchEntry.lanesHigh];
  const firstRow = i32[entry + BatchEntry.firstRow];
  const count = countLanes(low, high);
  for (let row = 0; row < count; row++)
    i32[entries[sourceRows[firstRow + row]]] = locationOf(cluster, laneOfRow(low, high, row));
  kernels.fillLanes(cluster, Lane.bornAt, low, high, store.clock.stamp);
  for (const offset of table.stampOffsets) kernels.fillLanes(cluster, offset, low, high, store.clock.stamp);
  store.arrivals.mark(cluster, low, high);
  store.changes.mark(cluster, low, high);
  store.clusters.refit(cluster, (1 << table.geometry.length) - 1);
  if (categories.length === 1) store.clusters.addCategory(cluster, categories[0]);
  else store.clusters.recountCategories(cluster);
}
