// A persistent world's `meta`: one record for each key, as JSON. V8's serializer would tie the file to one Node.

import { Buffer } from 'node:buffer';
import { createHash } from 'node:crypto';
import { show } from '../../base/checks.js';
import { fail } from '../../base/errors.js';
import type { MetaStorage } from '../../meta/meta.js';
import { Bytes } from '../file/bytes.js';
import type { Records } from '../file/records.js';
import type { Head } from './head.js';
import { UnsavedKeys } from './unsaved-keys.js';

const META_PREFIX = 'meta/';
/** lmdb's keys are short, so the rest of a longer key is replaced by a digest. */
const MAX_KEY_CHARACTERS = 200;

function prefixOf(key: string): string {
  return META_PREFIX + Buffer.from(key.slice(0, MAX_KEY_CHARACTERS), 'utf16le').toString('latin1');
}

function recordKeyOf(key: string): string {
  const isLong = key.length > MAX_KEY_CHARACTERS;
  return prefixOf(key) + (isLong ? createHash('sha256').update(key, 'utf16le').digest('hex') : '');
}

function mapValues(object: object, convert: (value: unknown) => unknown): object {
  return Object.fromEntries(Object.entries(object).map(([name, value]) => [name, convert(value)]));
}

/** A value that JSON cannot hold becomes `[type, content]`. Arrays are tagged likewise, to avoid ambiguity. */
function toJson(value: unknown): unknown {
  if (value === undefined) return ['undefined'];
  if (typeof value === 'bigint') return ['bigint', String(value)];
  if (Object.is(value, -0)) return ['number', '-0'];
  if (typeof value === 'number' && !Number.isFinite(value)) return ['number', String(value)];
  if (value instanceof Uint8Array) return ['bytes', Buffer.from(value).toString('base64')];
  if (Array.isArray(value)) return ['array', value.map(toJson)];
  return typeof value === 'object' && value !== null ? mapValues(value, toJson) : value;
}

function fromJson(json: unknown): unknown {
  if (!Array.isArray(json)) return typeof json === 'object' && json !== null ? mapValues(json, fromJson) : json;
  const [type, content] = json;
  if (type === 'array') return content.map(fromJson);
  if (type === 'bigint') return BigInt(content);
  if (type === 'number') return Number(content);
  return type === 'bytes' ? new Uint8Array(Buffer.from(content, 'base64')) : undefined;
}

export class SavedMeta implements MetaStorage {
  private readonly records: Records;
  private readonly head: Head;
  private readonly unsavedKeys: UnsavedKeys;
  private readonly bytes = new Bytes();

  constructor(records: Records, head: Head) {
    this.records = records;
    this.head = head;
    this.unsavedKeys = new UnsavedKeys(records.pending, META_PREFIX);
  }

  get(key: string): unknown {
    const lookup = this.records.search(recordKeyOf(key), this.bytes);
    if (lookup === 'damaged') fail('CORRUPT', `meta ${show(key)} is damaged`);
    return lookup === 'found' ? fromJson(this.parse()[1]) : undefined;
  }

  set(key: string, value: unknown): void {
    const content = Buffer.from(JSON.stringify([key, toJson(value)]));
    const recordKey = recordKeyOf(key);
    const isNew = !this.has(recordKey);
    this.unsavedKeys.add(recordKey);
    this.records.put(recordKey, content);
    if (isNew) this.head.metaKeys++;
  }

  delete(key: string): boolean {
    const recordKey = recordKeyOf(key);
    if (!this.has(recordKey)) return false;
    this.head.metaKeys--;
    this.records.remove(recordKey);
    return true;
  }

  *keys(prefix: string): Generator<string> {
    for (const recordKey of this.recordKeys(prefixOf(prefix))) {
      if (this.records.read(recordKey, this.bytes) !== 'found') {
        const key = Buffer.from(recordKey.slice(META_PREFIX.length), 'latin1').toString('utf16le');
        fail('CORRUPT', `meta ${show(key)} is damaged`);
      }
      const [key] = this.parse();
      if (key.startsWith(prefix)) yield key;
    }
  }

  /** `Records.keys`, without its pass over every write that waits for a commit. */
  private *recordKeys(prefix: string): Generator<string> {
    const { tree, pending } = this.records;
    for (const recordKey of tree.keys(prefix)) if (pending.get(recordKey) === undefined) yield recordKey;
    yield* this.unsavedKeys.withPrefix(prefix);
  }

  private has(recordKey: string): boolean {
    return this.records.read(recordKey, this.bytes) !== 'absent';
  }

  private parse(): [key: string, value: unknown] {
    return JSON.parse(this.bytes.content.toString());
  }
}
