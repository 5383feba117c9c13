// Adds checked rows and `meta` to a world.

import { isDeepStrictEqual } from 'node:util';
import { type FieldValue, HinterlandError, type SpawnOptions, type Table, type World } from '../../index.js';
import type { PersistentWorld } from '../../lmdb.js';
import type { MetaEntry } from '../json/meta-json.js';
import { type Batch, joinBatches, pickRows } from '../read/batch.js';
import { readOrSkip } from '../read/skipped-rows.js';
import { quote, refuseFile, type Source, SPACE_COLUMN } from '../read/source.js';
import type { TablePlan } from '../read/table-reader.js';
import { parkRows } from '../world/placeless.js';
import type { CheckedFile } from './check.js';
import { declareTable } from './declare.js';
import type { IdPlan } from './ids.js';

type Columns = Record<string, ArrayLike<FieldValue>>;

function columnsOf({ columns, schema }: TablePlan, batch: Batch): Columns {
  const entries = [...columns].flatMap(([column, name]): [string, ArrayLike<FieldValue>][] => {
    const type = schema.fields?.[column];
    const values = batch.columns.get(name);
    if (values === undefined) return [];
    if (type === 'bytes') return [[column, (values as string[]).map((text) => Buffer.from(text, 'base64'))]];
    return [[column, type === 'bool' ? new Uint8Array(values as Float64Array) : values]];
  });
  return Object.fromEntries(entries);
}

function isRowsFault(error: unknown): error is HinterlandError {
  return error instanceof HinterlandError && error.code !== 'OUT_OF_MEMORY';
}

/** Learns which rows the world refuses. Unless they are skipped, the first ends the import. A skipped row's id is 0. */
function spawnOneByOne(
  file: CheckedFile,
  table: Table,
  where: SpawnOptions,
  columns: Columns,
  places: Float64Array,
): Float64Array {
  const { source, skipped, refusedCounts } = file;
  const ids = new Float64Array(places.length);
  for (const [row, place] of places.entries()) {
    try {
      ids[row] = table.spawn(
        Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, values[row]])),
        where,
      );
    } catch (error) {
      if (!isRowsFault(error)) throw error;
      const { code, message } = error;
      const problem =
        code === 'DUPLICATE_ID' ? `, column 'id': ${message}; --new-ids gives the rows new ones` : `: ${message}`;
      readOrSkip(skipped, place, () => refuseFile(source.path, `${source.placeName} ${place}${problem}`));
      refusedCounts.set(table.name, (refusedCounts.get(table.name) ?? 0) + 1);
    }
  }
  return ids;
}

/** Gives the next free ids to the rows whose id is 0. */
function issueMissingIds(world: World, ids: Float64Array): Float64Array {
  let { nextId } = world;
  return ids.map((id) => id || nextId++);
}

/** `rows` says where a part's rows were in the batch, if it was split. */
function splitBySpace(batch: Batch, defaultSpace: string): [space: string, part: Batch, rows?: number[]][] {
  const spaces = batch.columns.get(SPACE_COLUMN) as string[] | undefined;
  if (spaces === undefined) return [[defaultSpace, batch]];
  const rowsBySpace = new Map<string, number[]>();
  for (const [row, name] of spaces.entries()) {
    const space = name || defaultSpace;
    if (!rowsBySpace.get(space)?.push(row)) rowsBySpace.set(space, [row]);
  }
  return Array.from(rowsBySpace, ([space, rows]) => [space, pickRows(batch, rows), rows]);
}

/** The world's counter must have been raised to that of `ids`. */
export function loadRows(world: PersistentWorld, file: CheckedFile, ids: IdPlan, batches: readonly Batch[]): void {
  for (const name of file.spaces) world.space(name);
  for (const plan of file.tables) {
    const own = batches.filter((batch) => batch.table === plan.name);
    const table = declareTable(world, file, plan);
    if (own.length === 0) continue;
    const firstId = world.nextId;
    for (const [name, batch, rows] of splitBySpace(joinBatches(own), file.defaultSpace)) {
      const isPlaceless = plan.schema.shape === 'none';
      const where = isPlaceless ? {} : { space: world.space(name) };
      const columns: Columns = { ...columnsOf(plan, batch), ...ids.renumbering?.columnsOf(plan, batch) };
      // With no geometry, a table may have no other column from which `spawnMany` could count the rows.
      if (isPlaceless) columns.category ??= new Float64Array(batch.places.length).fill(1);
      if (columns.id instanceof Float64Array) columns.id = issueMissingIds(world, columns.id);
      // Spaces are loaded one after another, but new ids follow the order of the file.
      else if (rows !== undefined) columns.id = Float64Array.from(rows, (row) => firstId + row);
      let spawned: Float64Array;
      try {
        spawned = table.spawnMany(columns, where);
      } catch (error) {
        if (!isRowsFault(error)) throw error;
        spawned = spawnOneByOne(file, table, where, columns, batch.places);
      }
      parkRows(world, batch, spawned);
    }
  }
}

/** Never replaces a value, because it cannot tell which of the two is newer. */
export function loadMeta(world: World, source: Source, entries: readonly MetaEntry[]): void {
  for (const [key, value] of entries) {
    const stored = world.meta.get(key);
    if (stored === undefined) world.meta.set(key, value);
    else if (!isDeepStrictEqual(stored, value)) {
      const advice = 'remove one of them, or pass --skip-meta';
      refuseFile(source.path, `the meta key ${quote(key)} already has a different value; ${advice}`);
    }
  }
}
