import { type FieldValue, HinterlandError, type Table, type World } from '../../index.js';
import { type Batch, joinBatches } from '../read/batch.js';
import { refuseFile, type Source } from '../read/source.js';
import type { TablePlan } from '../read/table-reader.js';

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
function blame(source: Source, table: Table, columns: Columns, places: Float64Array): void {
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

export function load(world: World, source: Source, plans: readonly TablePlan[], batches: readonly Batch[]): void {
  // Rows that bring their ids go first, or the world might issue those ids to others.
  for (const plan of plans.toSorted((a, b) => Number(b.columns.has('id')) - Number(a.columns.has('id')))) {
    const own = batches.filter((batch) => batch.table === plan.name);
    const table: Table = world.table(plan.name, plan.schema);
    if (own.length === 0) continue;
    const batch = joinBatches(own);
    const columns = columnsOf(plan, batch);
    try {
      table.spawnMany(columns);
    } catch (error) {
      const isRowsFault = error instanceof HinterlandError && error.code !== 'OUT_OF_MEMORY';
      if (isRowsFault) blame(source, table, columns, batch.places);
      throw error;
    }
  }
}
