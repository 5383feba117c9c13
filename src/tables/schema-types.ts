// The types that a schema implies.

import type { FieldValue } from '../../storage/entities/values.js';
import type { FieldType } from '../../storage/schema/field-types.js';
import type { GEOMETRY_COLUMNS, Schema } from '../../storage/schema/schema.js';

type ValueOf<Type extends FieldType> = Type extends 'bool'
  ? boolean
  : Type extends 'string'
    ? string
    : Type extends 'bytes'
      ? Uint8Array
      : number;

type Flatten<T> = { [K in keyof T]: T[K] } & {};
type GeometryName<S extends Schema> = (typeof GEOMETRY_COLUMNS)[S['shape']][number];
type Fields<S extends Schema> = S extends { readonly fields: infer F extends Record<string, FieldType> }
  ? { -readonly [K in keyof F]: ValueOf<F[K]> }
  : unknown;

/** Whether nothing is known of the schema, as for a table that `tableOf` returned. */
type IsUnknown<S extends Schema> = Schema extends S ? true : false;

/** An entity's columns: geometry, `category` and fields. */
export type Columns<S extends Schema> =
  IsUnknown<S> extends true
    ? Record<string, FieldValue>
    : Flatten<Record<GeometryName<S> | 'category', number> & Fields<S>>;

/** What `get` returns and `spawn` accepts. */
export type Entity<S extends Schema> = Flatten<{ id: number } & Columns<S>>;

type Listed<S, Option extends string> = S extends Record<Option, readonly (infer Name extends string)[]> ? Name : never;

/** The fields that `find` can search. */
export type LookupField<S extends Schema> =
  IsUnknown<S> extends true ? string : Listed<S, 'unique'> | Listed<S, 'index'>;

export type LookupValue<S extends Schema, K> = K extends keyof Fields<S> ? Fields<S>[K] : number | string;

/** What `spawn` takes: the position is needed, and the rest is zero or empty if left out. */
export type SpawnValues<S extends Schema> =
  IsUnknown<S> extends true
    ? Partial<Entity<S>>
    : Flatten<Record<Exclude<GeometryName<S>, 'radius'>, number> & Partial<Entity<S>>>;

/** What `spawnMany` takes: for each column a list, or one value for all. */
export type SpawnColumns<S extends Schema> = {
  [K in keyof SpawnValues<S>]: ColumnOf<Exclude<SpawnValues<S>[K], undefined>>;
};

type ColumnOf<Value> = Value | ArrayLike<Value> | (Value extends boolean ? ArrayLike<boolean> | Uint8Array : never);

type KeysOfAny<Row> = Row extends unknown ? keyof Row : never;
type ValueInAny<Row, K> = Row extends unknown ? (K extends keyof Row ? Row[K] : never) : never;

/** The columns that any of several tables has. */
export type ColumnsOfAny<S extends Schema> = Merged<S extends unknown ? Columns<S> : never>;
type Merged<Row> = { [K in KeysOfAny<Row>]: ValueInAny<Row, K> };

/** Restricts `replicate` to the names of fields. */
export type ReplicateOf<S extends Schema> =
  IsUnknown<S> extends true
    ? unknown
    : S['replicate'] extends readonly unknown[] | undefined
      ? { readonly replicate?: readonly (keyof Fields<S> | 'category')[] }
      : { readonly replicate?: Record<Exclude<keyof S['replicate'], keyof Fields<S> | 'category'>, never> };
