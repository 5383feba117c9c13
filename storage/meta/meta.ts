// Plain data by string key. Values are copied on the way in and out, so nothing that a caller holds can change them.

import { show } from '../base/checks.js';
import { fail } from '../base/errors.js';
import type { Store } from '../store.js';
import { copyPlainData } from './plain-data.js';
import { createSortedMap, keysWithPrefix, type SortedMap } from './sorted-map.js';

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
export interface MetaStorage {
  get(key: string): unknown;
  set(key: string, value: unknown): void;
  delete(key: string): boolean;
  /** The keys that start with `prefix`, in any order. */
  keys(prefix: string): Iterable<string>;
}

/** @internal Each write makes a new entry, so two snapshots differ only where their entries are not identical. */
export interface MetaEntry {
  readonly value: unknown;
}

/** @internal The `meta` of an in-memory world. */
export type MetaValues = SortedMap<MetaEntry>;

/** Only `set` checks it, so that a longer key in a saved world can still be read and deleted. */
const MAX_KEY_LENGTH = 2 ** 16;

/** A shard keeps its own records under this prefix. */
const RESERVED = '\0realm\0';

function checkKey(key: string): void {
  if (typeof key !== 'string') fail('INVALID_VALUE', `a meta key must be a string, got ${show(key)}`);
}

/** For data that is no entity: settings, counters, which regions were generated. */
export class Meta {
  /** @internal If set, it is used instead of `values`. */
  storage: MetaStorage | undefined = undefined;
  private readonly store: Store;
  private values: MetaValues = createSortedMap();

  /** @internal */
  constructor(store: Store) {
    this.store = store;
    store.arena.onRelease.add((refuse) => {
      this.values = createSortedMap();
      this.storage = { get: refuse, set: refuse, delete: refuse, keys: refuse };
    });
  }

  /** A copy of the value, or `undefined`. */
  get<Value = PlainData>(key: string): Value | undefined {
    checkKey(key);
    this.store.eviction?.checkOpen();
    if (this.storage !== undefined) return this.storage.get(key) as Value | undefined;
    const entry = this.values.get(key);
    return entry === undefined ? undefined : (copyPlainData('meta', entry.value) as Value);
  }

  /** Stores a copy of a plain value: null, booleans, numbers, strings, bytes, and arrays and objects of those. */
  set(key: string, value: unknown): void {
    this.store.beginWrite();
    checkKey(key);
    if (key.length > MAX_KEY_LENGTH) {
      fail('INVALID_VALUE', `a meta key may have at most ${MAX_KEY_LENGTH} characters, got ${show(key)}`);
    }
    const plain = copyPlainData(`meta ${show(key)}`, value);
    this.logUndo(key);
    this.write(key, plain);
  }

  /** False if there was no such key. */
  delete(key: string): boolean {
    this.store.beginWrite();
    checkKey(key);
    this.logUndo(key);
    return (this.storage ?? this.values).delete(key);
  }

  /** The keys that start with `prefix`, ascending, with their values. */
  entries<Value = PlainData>(prefix = ''): [string, Value][] {
    checkKey(prefix);
    this.store.eviction?.checkOpen();
    const keys = this.keys(prefix).filter((key) => !key.startsWith(RESERVED));
    return keys.map((key) => [key, this.get(key) as Value]);
  }

  /** @internal `get` of a reserved key. */
  getReserved<Value>(key: string): Value | undefined {
    return this.get<Value>(RESERVED + key);
  }

  /** @internal `entries` of the reserved keys, each by what follows `prefix`. */
  reservedEntries<Value>(prefix: string): [string, Value][] {
    return this.keys(RESERVED + prefix).map((key) => [key.slice((RESERVED + prefix).length), this.get(key) as Value]);
  }

  /** @internal It checks, copies and schedules nothing, and no transaction undoes it. `undefined` deletes the key. */
  setReserved(key: string, value: unknown): void {
    if (value === undefined) (this.storage ?? this.values).delete(RESERVED + key);
    else this.write(RESERVED + key, value);
  }

  /** @internal The values of an in-memory world as they are now, in constant time. Later writes do not change them. */
  snapshot(): MetaValues {
    return this.values.clone();
  }

  /** @internal Goes back to what `snapshot` returned, in constant time and any number of times. */
  restore(saved: MetaValues): void {
    this.values = saved.clone();
  }

  private keys(prefix: string): string[] {
    return this.storage === undefined ? keysWithPrefix(this.values, prefix) : [...this.storage.keys(prefix)].sort();
  }

  private write(key: string, plain: unknown): void {
    if (this.storage !== undefined) this.storage.set(key, plain);
    else this.values.set(key, { value: plain });
  }

  private logUndo(key: string): void {
    const { undoLog } = this.store;
    if (undoLog === undefined) return;
    const earlier = this.get(key);
    undoLog.onUndo(() => (earlier === undefined ? this.delete(key) : this.write(key, earlier)));
  }
}
