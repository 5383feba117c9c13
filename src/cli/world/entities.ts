// Reads many entities of a world on disk. They are read in the cursor's order and sorted afterwards, because reading
// them by id would load the same cells again and again once the world is larger than its memory budget.

import type { Cursor, FieldValue, Space, Table } from '../../index.js';
import { lengthOf } from '../json/records.js';

export interface Found {
  readonly table: Table;
  /** Its name, where that is worth saying. */
  readonly space?: string;
  readonly values: Record<string, FieldValue>;
  readonly distance: number | undefined;
}

interface Wanted {
  /** Entities with higher ids are skipped. */
  readonly lastId?: number;
  readonly hasDistance?: boolean;
}

/** More entities than this are not sorted. */
const MAX_SORTED_ENTITIES = 1 << 20;
/** Entities that take more memory than this are sorted in several runs. */
const MAX_SORTED_BYTES = 2 ** 28;
const BYTES_PER_VALUE = 16;

/** Aims a cursor at the whole of a space. */
export function everywhere(cursor: Cursor, space: Space): Cursor {
  return cursor.in(space).box(-Infinity, -Infinity, Infinity, Infinity);
}

function* inCursorOrder(cursor: Cursor, { lastId = Infinity, hasDistance }: Wanted): Generator<Found> {
  while (cursor.moveNext()) {
    const { id, table } = cursor.current;
    const distance = hasDistance ? cursor.current.distance : undefined;
    if (id <= lastId) yield { table, distance, values: table.get(id) ?? {} };
  }
}

/** Sorts positions by a typed array of ids, which is much faster than comparing the objects. */
function* inIdOrder(run: readonly Found[]): Generator<Found> {
  const ids = new Float64Array(run.map(({ values }) => Number(values.id)));
  for (const at of Array.from(ids.keys()).sort((a, b) => ids[a] - ids[b])) yield run[at];
}

function* sortedById(entities: Iterable<Found>): Generator<Found> {
  const run: Found[] = [];
  let bytes = 0;
  for (const entity of entities) {
    run.push(entity);
    bytes += Object.keys(entity.values).length * BYTES_PER_VALUE + lengthOf(entity.values);
    if (bytes <= MAX_SORTED_BYTES) continue;
    bytes = 0;
    yield* inIdOrder(run.splice(0));
  }
  yield* inIdOrder(run);
}

/** Reads a cursor's hits. `count` is how many are expected. They are sorted by id unless there are too many. */
export function readEntities(cursor: Cursor, count: number, wanted: Wanted = {}): Iterable<Found> {
  if (count === 0) return [];
  const entities = inCursorOrder(cursor, wanted);
  return count <= MAX_SORTED_ENTITIES ? sortedById(entities) : entities;
}
