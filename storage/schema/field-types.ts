// Every type that a field can have. Whatever else depends on a type is derived from this table.

import { ColumnType } from '../layout/clusters.js';

export const enum Kind {
  geometry,
  category,
  integer,
  float,
  bool,
  string,
  bytes,
}

/** How a value is stored. Strings and bytes lie in the heap, and their column holds an address. */
export interface Encoding {
  readonly kind: Kind;
  readonly type: ColumnType;
  readonly bytes: number;
  /** The range of an integer. */
  readonly min: number;
  readonly max: number;
}

export function encoding(kind: Kind, type: ColumnType, bytes: number, min = -Infinity, max = Infinity): Encoding {
  return { kind, type, bytes, min, max };
}

export const FIELD_TYPES = {
  i8: encoding(Kind.integer, ColumnType.i8, 1, -(2 ** 7), 2 ** 7 - 1),
  u8: encoding(Kind.integer, ColumnType.u8, 1, 0, 2 ** 8 - 1),
  i16: encoding(Kind.integer, ColumnType.i16, 2, -(2 ** 15), 2 ** 15 - 1),
  u16: encoding(Kind.integer, ColumnType.u16, 2, 0, 2 ** 16 - 1),
  i32: encoding(Kind.integer, ColumnType.i32, 4, -(2 ** 31), 2 ** 31 - 1),
  u32: encoding(Kind.integer, ColumnType.u32, 4, 0, 2 ** 32 - 1),
  f32: encoding(Kind.float, ColumnType.f32, 4),
  f64: encoding(Kind.float, ColumnType.f64, 8),
  bool: encoding(Kind.bool, ColumnType.u8, 1, 0, 1),
  entity: encoding(Kind.integer, ColumnType.f64, 8, 0, Number.MAX_SAFE_INTEGER),
  string: encoding(Kind.string, ColumnType.i32, 4),
  bytes: encoding(Kind.bytes, ColumnType.i32, 4),
};

/** The type of a field. `entity` holds an id or 0. */
export type FieldType = keyof typeof FIELD_TYPES;

export const CATEGORY = encoding(Kind.category, ColumnType.u32, 4, -(2 ** 31), 2 ** 32 - 1);

/** The typed array that reads each type of column. */
export const COLUMN_ARRAYS = {
  [ColumnType.f64]: Float64Array,
  [ColumnType.f32]: Float32Array,
  [ColumnType.lattice]: Float32Array,
  [ColumnType.i32]: Int32Array,
  [ColumnType.u32]: Uint32Array,
  [ColumnType.i16]: Int16Array,
  [ColumnType.u16]: Uint16Array,
  [ColumnType.i8]: Int8Array,
  [ColumnType.u8]: Uint8Array,
  [ColumnType.id]: Float64Array,
} as Record<ColumnType, new (buffer: ArrayBufferLike, offset: number, length: number) => ArrayLike<number>>;

/** Whether every value of one type is also a value of another. */
export function widensTo(before: FieldType, after: FieldType): boolean {
  const [from, to] = [FIELD_TYPES[before], FIELD_TYPES[after]];
  if (from.kind === Kind.float) return to.kind === Kind.float && to.bytes >= from.bytes;
  if (from.kind !== Kind.integer) return before === after;
  // An f32 holds whole numbers exactly up to 2^24.
  if (to.kind === Kind.float) return to.bytes === 8 || from.max <= 2 ** 24;
  return to.kind === Kind.integer && to.min <= from.min && to.max >= from.max;
}
