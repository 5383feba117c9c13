// The bulk load: sorts rows by partition, claims lanes for all of them, and only then fills the pages, a column of a
// batch at a time. If anything is refused, every claim is given back.

import { type Archetype, type ColumnPlace, ID_COLUMN } from './archetype.js';
import { Arrival } from './arrivals.js';
import { Batch, laneOfRow } from './batch.js';
import { checkUnused } from './entities.js';
import { countLanes, locationOf, nextLane, Run, RunList } from './lanes.js';
import { Lane } from './layout.js';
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
  const [entries, sourceRows, locations] = [0, 1, 2].map((part) =>
    sorted.spare.subarray(part * ids.length, (part + 1) * ids.length),
  );
  entries.fill(0);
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
  listSourceRows(sorted.arrivals, sourceRows);
  fillPages(store, table, columns, sourceRows, runs, ids);
  listLocations(runs, sourceRows, locations);
  enterLocations(store.arena.i32, entries, locations);
  store.directory.retireId(columns.ids === undefined ? (ids.at(-1) ?? 0) : highest(ids));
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

/** Gathering rows is random access, so each column is finished before the next, while it is still in the cache. */
function fillColumn(
  batch: Batch,
  runs: RunList,
  column: ColumnPlace,
  fillRows: (rows: Float64Array, firstRow: number) => void,
): void {
  const address = batch.rowsAddress(0);
  const rows = batch.view(address);
  for (let at = 0, firstRow = 0; at < runs.length; firstRow += batch.rowCount) {
    at = batch.take(runs.words, at, runs.length);
    fillRows(rows, firstRow);
    batch.list(column, address);
    batch.scatter(0);
  }
}

function fillPages(
  store: Store,
  table: Archetype,
  { numbers, ids: chosenIds }: SpawnColumns,
  sourceRows: Int32Array,
  runs: RunList,
  ids: Float64Array,
): void {
  const batch = new Batch(store.arena, 1);
  const picker =
    (values: Float64Array) =>
    (rows: Float64Array, firstRow: number): void => {
      if (values.length === 1) rows.fill(values[0]);
      else pick(values, sourceRows, firstRow, batch.rowCount, rows);
    };
  const countIds = (rows: Float64Array, firstRow: number): void =>
    addTo(ids[0], sourceRows, firstRow, batch.rowCount, rows);
  fillColumn(batch, runs, ID_COLUMN, chosenIds === undefined ? countIds : picker(ids));
  const hasOneCategory = numbers[table.category.index].length === 1;
  for (const column of table.columns) {
    if (column !== table.category || !hasOneCategory) fillColumn(batch, runs, column, picker(numbers[column.index]));
  }
  for (let at = 0; at < runs.length; at += Run.words) {
    const { words } = runs;
    finishRun(
      store,
      table,
      words[at + Run.cluster],
      words[at + Run.low],
      words[at + Run.high],
      numbers[table.category.index],
    );
  }
}

function pick(values: Float64Array, sourceRows: Int32Array, firstRow: number, count: number, rows: Float64Array): void {
  for (let row = 0; row < count; row++) rows[row] = values[sourceRows[firstRow + row]];
}

function addTo(firstId: number, sourceRows: Int32Array, firstRow: number, count: number, rows: Float64Array): void {
  for (let row = 0; row < count; row++) rows[row] = firstId + sourceRows[firstRow + row];
}

function finishRun(
  store: Store,
  table: Archetype,
  cluster: number,
  low: number,
  high: number,
  categories: Float64Array,
): void {
  const { kernels } = store.arena;
  kernels.fillLanes(cluster, Lane.bornAt, low, high, store.clock.stamp);

  for (const offset of table.stampOffsets) kernels.fillLanes(cluster, offset, low, high, store.clock.stamp);
  store.arrivals.mark(cluster, low, high);
  store.changes.mark(cluster, low, high);
  store.clusters.refit(cluster, (1 << table.geometryCount) - 1);
  if (categories.length > 1) store.clusters.recountCategories(cluster);
  else {
    kernels.fillLanes(cluster, Lane.category, low, high, categories[0] | 0);
    store.clusters.addCategory(cluster, categories[0]);
  }
}

/** Writes each row's location to `locations`, which is small enough to take random writes where the directory is not. */
function listLocations(runs: RunList, sourceRows: Int32Array, locations: Int32Array): void {
  const { words } = runs;
  for (let at = 0, firstRow = 0; at < runs.length; at += Run.words) {
    const low = words[at + Run.low];
    const high = words[at + Run.high];
    const count = countLanes(low, high);
    const isUnbroken = nextLane(~low, ~high, 0) === count;
    const first = locationOf(words[at + Run.cluster], 0);
    for (let row = 0; row < count; row++)
      locations[sourceRows[firstRow + row]] = first | (isUnbroken ? row : laneOfRow(low, high, row));
    firstRow += count;
  }
}

function enterLocations(i32: Int32Array, entries: Int32Array, locations: Int32Array): void {
  for (let row = 0; row < entries.length; row++) i32[entries[row]] = locations[row];
}

function listSourceRows(arrivals: Int32Array, sourceRows: Int32Array): void {
  for (let row = 0; row < sourceRows.length; row++) sourceRows[row] = arrivals[row * Arrival.words + Arrival.row];
}
