// Plain data by string key. Values are kept serialized, so nothing that a caller holds can change them.

import { Deserializer, Serializer } from 'node:v8';
import { show } from './checks.js';
import { fail } from './errors.js';
import type { Store } from './store.js';

/** What `meta` holds. */
export type PlainData =
  | null
  | boolean
  | number
  | bigint
  | string
  | Uint8Array
  | readonly PlainData[]
  | { readonly [key: string]: PlainData | undefined };

/** @internal Where a persistent world keeps its `meta`. It is given plain values, and returns copies. */
export interface MetaShelf {
  get(key: string): unknown;
  set(key: string, value: unknown): void;
  delete(key: string): boolean;
  keys(prefix: string): Iterable<string>;
}

const MAX_DEPTH = 100;

function checkKey(key: string): void {
  if (typeof key !== 'string') fail('INVALID_VALUE', `a meta key must be a string, got ${show(key)}`);
}

/** Refuses what would not come back as it went in. Bytes are copied, since a view would take its whole buffer along. */
function toPlain(key: string, value: unknown, ancestors: unknown[]): unknown {
  const refuse = (problem: string): never => fail('INVALID_VALUE', `meta ${show(key)}: ${problem}`);
  const isAbsent = value === undefined && ancestors.length === 0;
  if (isAbsent || typeof value === 'function' || typeof value === 'symbol') refuse(`${show(value)} is not plain data`);
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Uint8Array) return new Uint8Array(value);
  if (ancestors.includes(value)) refuse('the value contains itself');
  if (ancestors.length === MAX_DEPTH) refuse(`the value is nested more than ${MAX_DEPTH} deep`);
  const prototype = Object.getPrototypeOf(value);
  if (!Array.isArray(value) && prototype !== null && Object.getPrototypeOf(prototype) !== null) {
    refuse(`${show(value)} is not plain data`);
  }
  const path = [...ancestors, value];
  if (Array.isArray(value)) return Array.from(value, (child) => toPlain(key, child, path));
  return Object.fromEntries(Object.entries(value).map(([name, child]) => [name, toPlain(key, child, path)]));
}

// Unlike `v8.serialize` and `v8.deserialize`, the plain classes never return views of the stored bytes.
function encode(value: unknown): Uint8Array {
  const serializer = new Serializer();
  serializer.writeHeader();
  serializer.writeValue(value);
  return serializer.releaseBuffer();
}

function decode(bytes: Uint8Array): unknown {
  const deserializer = new Deserializer(bytes);
  deserializer.readHeader();
  return deserializer.readValue();
}

/** For what has no place in the world: accounts, logged-out characters, which regions were generated. */
export class Meta {
  /** @internal The serialized values, which are replaced and never changed. */
  readonly values = new Map<string, Uint8Array>();
  /** @internal Takes the place of `values`. */
  shelf: MetaShelf | undefined = undefined;
  private readonly store: Store;
  /** A copy of `values`, until they next change. */
  private frozen: ReadonlyMap<string, Uint8Array> | undefined = undefined;

  /** @internal */
  constructor(store: Store) {
    this.store = store;
  }

  /** A copy of the value, or `undefined`. */
  get<Value = PlainData>(key: string): Value | undefined {
    checkKey(key);
    if (this.shelf !== undefined) return this.shelf.get(key) as Value | undefined;
    const bytes = this.values.get(key);
    return bytes === undefined ? undefined : (decode(bytes) as Value);
  }

  /** Stores a copy of a plain value: null, booleans, numbers, strings, bytes, and arrays and objects of those. */
  set(key: string, value: unknown): void {
    this.store.beginWrite();
    checkKey(key);
    const plain = toPlain(key, value, []);
    if (this.shelf !== undefined) this.shelf.set(key, plain);
    else this.values.set(key, encode(plain));
    this.frozen = undefined;
  }

  /** False if there was no such key. */
  delete(key: string): boolean {
    this.store.beginWrite();
    checkKey(key);
    this.frozen = undefined;
    return (this.shelf ?? this.values).delete(key);
  }

  /** The keys that start with `prefix`, ascending, with their values. */
  entries<Value = PlainData>(prefix = ''): [string, Value][] {
    checkKey(prefix);
    const keys = [...(this.shelf ?? this.values).keys(prefix)].filter((key) => key.startsWith(prefix));
    return keys.sort().map((key) => [key, this.get(key) as Value]);
  }

  /** @internal For a snapshot of an in-memory world. Snapshots with no change between them share one copy. */
  freeze(): ReadonlyMap<string, Uint8Array> {
    this.frozen ??= new Map(this.values);
    return this.frozen;
  }

  /** @internal Goes back to what `freeze` returned. */
  thaw(frozen: ReadonlyMap<string, Uint8Array>): void {
    if (frozen === this.frozen) return;
    this.values.clear();
    for (const [key, bytes] of frozen) this.values.set(key, bytes);
    this.frozen = frozen;
  }
}
