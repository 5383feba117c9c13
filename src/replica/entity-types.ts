// The types of a replica's entities, which follow from the schemas that it is given.

import type { GEOMETRY_COLUMNS, Schema } from '../../storage/schema/schema.js';

/** What a replicated column reads as. */
export type ReplicaValue = number | boolean | string | Uint8Array;

type GeometryName<S extends Schema> = (typeof GEOMETRY_COLUMNS)[S['shape']][number];

/** An entity of a replica that was given no types: its id, the geometry of its shape, and its replicated fields. */
export type ReplicaEntity = Readonly<Record<'id' | GeometryName<Schema>, number> & Record<string, ReplicaValue>>;

type FieldValue<S extends Schema, Name> = S extends { readonly fields: infer Fields }
  ? Name extends keyof Fields
    ? Fields[Name] extends 'bool'
      ? boolean
      : Fields[Name] extends 'string'
        ? string
        : Fields[Name] extends 'bytes'
          ? Uint8Array
          : number
    : number
  : number;

type NamesFor<Rules, Audience> = {
  [Name in keyof Rules]: Rules[Name] extends Audience | { readonly to: Audience } ? Name : never;
}[keyof Rules];

type PublicName<S extends Schema> = S extends { readonly replicate: infer Rules }
  ? Rules extends readonly (infer Name)[]
    ? Name
    : NamesFor<Rules, 'all'>
  : never;

type PrivateName<S extends Schema> = S extends { readonly replicate: infer Rules }
  ? Rules extends readonly unknown[]
    ? never
    : NamesFor<Rules, 'group' | 'owner'>
  : never;

type Flatten<T> = { [K in keyof T]: T[K] } & {};

/** What a replica has of an entity of this schema. The fields for an owner or a group are optional. */
export type Replicated<S extends Schema> = S extends unknown
  ? Flatten<
      Readonly<Record<'id' | GeometryName<S>, number>> & {
        readonly [Name in PublicName<S> & string]: FieldValue<S, Name>;
      } & { readonly [Name in PrivateName<S> & string]?: FieldValue<S, Name> }
    >
  : never;

type KeysOfAny<Entity> = Entity extends unknown ? keyof Entity : never;

/** Each member also gets the keys of the others, as absent, so that any of them can be read and tested. */
type AnyOf<Entity, All = Entity> = Entity extends unknown
  ? Flatten<Entity & { readonly [Name in Exclude<KeysOfAny<All>, keyof Entity>]?: undefined }>
  : never;

type HasSchemas<Tables> = [Tables[keyof Tables]] extends [Schema] ? true : false;

/** `Tables` is either a schema for each table's name, or the one type of every entity. */
export type EntityOf<Tables, Name extends keyof Tables = keyof Tables> =
  HasSchemas<Tables> extends true ? AnyOf<Replicated<Extract<Tables[Name], Schema>>> : Tables;

export type TableName<Tables> = HasSchemas<Tables> extends true ? keyof Tables & string : string;
