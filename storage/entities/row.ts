// Users' values, checked and held here before anything is written.

import { checkObject, isMask, isUint8Array, show } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { ColumnType, Limit } from '../layout/clusters.js';
import { lowestBit } from '../layout/lanes.js';
import { type Blob, byteLengthOf, MAX_BLOB_BYTES } from '../memory/blobs.js';
import type { Archetype, Column } from '../schema/archetype.js';
import { Kind } from '../schema/field-types.js';
import { refuseCoordinate } from '../schema/geometry.js';

export type Values = Readonly<Record<string, unknown>>;

export const DEFAULT_CATEGORY = 1;
/** The category is a column too. */
const MAX_COLUMNS = Limit.geometryColumns + 1 + Limit.fields;

function refuse(table: Archetype, column: Column, value: unknown): never {
  if (column.kind === Kind.geometry) refuseCoordinate(table, column.name, value);
  const expected = {
    [Kind.category]: 'a 32-bit mask',
    [Kind.integer]: `a whole number from ${column.min} to ${column.max}`,
    [Kind.float]: column.type === ColumnType.f32 ? 'a number that an f32 can hold' : 'a number',
    [Kind.bool]: 'true or false',
    [Kind.string]: `a string of at most ${MAX_BLOB_BYTES / 2} characters`,
    [Kind.bytes]: `a Uint8Array of at most ${MAX_BLOB_BYTES} bytes`,
  }[column.kind];
  return fail('INVALID_VALUE', `table '${table.name}': ${column.name} must be ${expected}, got ${show(value)}`);
}

/** The value as it will read back. Geometry is checked further as a whole body. */
export function checkNumber(table: Archetype, column: Column, value: unknown): number {
  if (typeof value !== 'number') {
    return column.kind === Kind.bool && typeof value === 'boolean' ? Number(value) : refuse(table, column, value);
  }
  if (column.kind === Kind.geometry) return value;
  if (column.kind === Kind.category) return isMask(value) ? value >>> 0 : refuse(table, column, value);
  if (column.kind === Kind.float) {
    const stored = column.type === ColumnType.f32 ? Math.fround(value) : value;
    return Number.isFinite(stored) || !Number.isFinite(value) ? stored : refuse(table, column, value);
  }
  // Adding zero turns -0 into 0.
  return value >= column.min && value <= column.max && Math.floor(value) === value
    ? value + 0
    : refuse(table, column, value);
}

export function checkBlob(table: Archetype, column: Column, value: unknown): Blob {
  const isBlob = column.kind === Kind.string ? typeof value === 'string' : isUint8Array(value);
  return isBlob && byteLengthOf(value as Blob) <= MAX_BLOB_BYTES ? (value as Blob) : refuse(table, column, value);
}

export function refuseMissing(table: Archetype, column: Column): never {
  return fail('INVALID_GEOMETRY', `table '${table.name}': ${column.name} is missing`);
}

export function isInstance(values: Values): boolean {
  return values.constructor !== Object;
}

/** `for...in` does not list the getters of a class, so an instance is copied with those that are named like a column. */
export function withGetters(table: Archetype, values: Values): Values {
  if (!isInstance(values)) return values;
  const copy: Record<string, unknown> = {};
  for (const name in values) copy[name] = values[name];
  for (const { name } of [{ name: 'id' }, ...table.namedColumns]) {
    const value = name in copy ? undefined : values[name];
    if (value !== undefined && typeof value !== 'function') copy[name] = value;
  }
  return copy;
}

function refuseNested(table: Archetype): never {
  return fail(
    'INVALID_VALUE',
    `table '${table.name}': a getter among the values called spawn or set; call it beforehand`,
  );
}

/** Some of one entity's values. A store has one row, which each write fills anew. */
export class Row {
  /** By `Column.index`. A string or bytes holds its blob's address, once stored. */
  readonly numbers = new Float64Array(MAX_COLUMNS);
  readonly blobs: Blob[] = [];
  /** The indexes of the columns other than geometry that have a value. */
  readonly given = new Int32Array(MAX_COLUMNS);
  givenCount = 0;
  /** One bit for each geometry column that has a value. */
  givenGeometry = 0;
  hasBlobs = false;
  id: unknown = undefined;
  /** Counts calls of `clear`, to detect a getter that starts another write while the row is being filled. */
  private turn = 0;

  clear(): void {
    this.turn = (this.turn + 1) | 0;
    this.givenCount = 0;
    this.givenGeometry = 0;
    this.hasBlobs = false;
    this.id = undefined;
  }

  put(table: Archetype, column: Column, value: unknown): void {
    if (column.kind >= Kind.string) {
      this.blobs[column.index] = checkBlob(table, column, value);
      this.hasBlobs = true;
    } else this.numbers[column.index] = checkNumber(table, column, value);
    if (column.kind === Kind.geometry) this.givenGeometry |= 1 << column.index;
    else this.given[this.givenCount++] = column.index;
  }

  /** An `undefined` value counts as left out. */
  putAll(table: Archetype, given: Values): void {
    if (typeof given !== 'object' || given === null)
      checkObject(given, `table '${table.name}': values`, 'INVALID_VALUE');
    this.clear();
    const { numbers, turn } = this;
    const values = withGetters(table, given);
    const { lastColumns } = table;
    let position = 0;
    let geometry = 0;
    for (const name in values) {
      const value = values[name];
      if (name === 'id') {
        this.id = value;
        continue;
      }
      if (position === lastColumns.length || lastColumns[position].name !== name)
        lastColumns[position] = table.column(name);
      const column = lastColumns[position++];
      if (typeof value === 'number' && column.kind === Kind.geometry) {
        numbers[column.index] = value;
        geometry |= 1 << column.index;
      } else if (value !== undefined) this.put(table, column, value);
    }
    this.givenGeometry = geometry;
    if (this.turn !== turn) refuseNested(table);
  }

  /** What `get` returned may be passed back to `set`, but an id cannot change. */
  checkIdIs(id: number): void {
    if (this.id !== undefined && this.id !== id)
      fail('INVALID_ID', `entity ${id} cannot be given the id ${show(this.id)}`);
  }

  /** The columns that have a value, with all of the geometry if some of it has. */
  givenColumns(table: Archetype): Column[] {
    const columns = this.givenGeometry === 0 ? [] : [...table.geometry];
    for (let index = 0; index < this.givenCount; index++) columns.push(table.columns[this.given[index]]);
    return columns;
  }

  /** Whether some look-up field has a value. */
  hasKey({ columns, lookupColumns }: Archetype): boolean {
    for (let at = 0; at < this.givenCount && lookupColumns.length > 0; at++)
      if (lookupColumns.includes(columns[this.given[at]])) return true;
    return false;
  }

  /** The row's value for a look-up field, or undefined if that was left out. */
  readonly keyOf = ({ index, kind }: Column): number | string | undefined => {
    if (this.givenCount === 0 || this.given.lastIndexOf(index, this.givenCount - 1) < 0) return undefined;
    return kind === Kind.string ? (this.blobs[index] as string) : this.numbers[index];
  };

  /** Writes the given geometry over a body. */
  overlay(table: Archetype, body: Float64Array): void {
    for (let index = 0; index < table.geometry.length; index++) {
      if ((this.givenGeometry >> index) & 1) body[index] = this.numbers[index];
    }
  }

  /** Makes `numbers` start with the body of a new entity, for which only a radius may be left out. */
  completeBody(table: Archetype): void {
    const { numbers } = this;
    const { geometryCount, columns } = table;
    for (let rest = ~this.givenGeometry & ((1 << geometryCount) - 1); rest !== 0; rest &= rest - 1) {
      const column = columns[lowestBit(rest)];
      numbers[column.index] = column.axis < 0 || table.isPlaceless ? 0 : refuseMissing(table, column);
    }
  }
}
