// Checks the argument of `spawnMany`, and turns each of its columns into one plain form.

import { checkObject, isList, isUint8Array, show } from '../../base/checks.js';
import { fail } from '../../base/errors.js';
import {
  checkBlob,
  checkNumber,
  DEFAULT_CATEGORY,
  refuseMissing,
  type Values,
  withGetters,
} from '../../entities/row.js';
import type { Blob } from '../../memory/blobs.js';
import type { Archetype, Column } from '../../schema/archetype.js';
import { Kind } from '../../schema/field-types.js';

export interface SpawnColumns {
  readonly count: number;
  readonly ids: ArrayLike<unknown> | undefined;
  /** By `Column.index`: a value for each row, or a single one for all. Strings and bytes are in `blobs`. */
  readonly numbers: Float64Array[];
  readonly blobs: Map<Column, ArrayLike<Blob>>;
}

export function checkSpawnColumns(table: Archetype, values: Values): SpawnColumns {
  checkObject(values, `table '${table.name}': the columns of spawnMany`, 'INVALID_VALUE');
  const lists = new Map<string, ArrayLike<unknown>>();
  let count: number | undefined;
  for (const [name, value] of Object.entries(withGetters(table, values))) {
    const isBytes = name !== 'id' && table.column(name).kind === Kind.bytes;
    if (value === undefined) continue;
    const isOneForAll = !isList(value) || (isBytes && isUint8Array(value));
    lists.set(name, isOneForAll ? [value] : value);
    if (isOneForAll) continue;
    count ??= value.length;
    if (value.length !== count) {
      fail(
        'INVALID_VALUE',
        `table '${table.name}': column ${name} has ${value.length} values where others have ${count}`,
      );
    }
  }
  count ??= 1;
  const ids = lists.get('id');
  if (ids !== undefined && ids.length !== count)
    fail('DUPLICATE_ID', `${count} entities cannot share id ${show(ids[0])}`);

  const blobs = new Map<Column, ArrayLike<Blob>>();
  const numbers = table.columns.map((column) => {
    if (table.isPlaceless && column.kind === Kind.geometry) return Float64Array.of(0);
    const list = lists.get(column.name);
    if (list === undefined && column.axis >= 0) refuseMissing(table, column);
    if (list === undefined) return Float64Array.of(column.kind === Kind.category ? DEFAULT_CATEGORY : 0);
    if (column.kind < Kind.string) return toNumbers(table, column, list);
    blobs.set(
      column,
      Array.from(list, (value) => checkBlob(table, column, value)),
    );
    return new Float64Array(count);
  });
  return { count, ids, numbers, blobs };
}

/** A row's value in a field that has a look-up. Undefined for a string that was left out. */
export function keyInRow({ numbers, blobs }: SpawnColumns, column: Column, row: number): number | string | undefined {
  const values =
    column.kind === Kind.string ? (blobs.get(column) as ArrayLike<string> | undefined) : numbers[column.index];
  return values?.[row % values.length];
}

function toNumbers(table: Archetype, column: Column, list: ArrayLike<unknown>): Float64Array {
  const takesAnyNumber = column.kind === Kind.geometry || column.fieldType === 'f64';
  if (takesAnyNumber && list instanceof Float64Array) return list;
  if (column.kind === Kind.geometry || column.kind === Kind.float) {
    if (list instanceof Float32Array) return new Float64Array(list);
  }
  const numbers = new Float64Array(list.length);
  for (let row = 0; row < numbers.length; row++) numbers[row] = checkNumber(table, column, list[row]);
  return numbers;
}
