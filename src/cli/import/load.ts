// Adds checked rows and `meta` to a world.

import { isDeepStrictEqual } from 'node:util';
import { type FieldValue, HinterlandError, type Table, type World } from '../../index.js';
import type { PersistentWorld } from '../../lmdb.js';
import type { MetaEntry } from '../json/meta-json.js';
import { type Batch, joinBatches } from '../read/batch.js';
import { quote, refuseFile, type Source } from '../read/source.js';
import type { TablePlan } from '../read/table-reader.js';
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

/** Spawns the rows one by one, to learn which of them the world refuses. The world is abandoned afterwards. */
function refuseBadRow(source: Source, table: Table, columns: Columns, places: Float64Array): void {
  for (const [row, place] of places.entries()) {
    try {
      table.spawn(Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, values[row]])));
    } catch (error) {
      const { code, message } = error as HinterlandError;
      const problem =
        code === 'DUPLICATE_ID' ? `, column 'id': ${message}; --new-ids gives the rows new ones` : `: ${message}`;
      refuseFile(source.path, `${source.placeName} ${place}${problem}`);
    }
  }
}

/** Gives the next free ids to the rows whose id is 0. */
function issueMissingIds(world: World, ids: Float64Array): Float64Array {
  let { nextId } = world;
  return ids.map((id) => id || nextId++);
}

/** The world's counter must have been raised to that of `ids`. */
export function loadRows(world: PersistentWorld, file: CheckedFile, ids: IdPlan, batches: readonly Batch[]): void {
  for (const plan of file.tables) {
    const own = batches.filter((batch) => batch.table === plan.name);
    const table = declareTable(world, file, plan);
    if (own.length === 0) continue;
    const batch = joinBatches(own);
    const columns: Columns = { ...columnsOf(plan, batch), ...ids.renumbering?.columnsOf(plan, batch) };
    if (columns.id instanceof Float64Array) columns.id = issueMissingIds(world, columns.id);
    try {
      table.spawnMany(columns);
    } catch (error) {
      const isRowsFault = error instanceof HinterlandError && error.code !== 'OUT_OF_MEMORY';
      if (isRowsFault) refuseBadRow(file.source, table, columns, batch.places);
      throw error;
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
