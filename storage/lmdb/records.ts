// A world's records by key, each with a checksum. A write waits in memory, where reads see it, until a commit has
// put it on disk; so a failed commit needs no undoing, and the next one takes its writes along.

import { Buffer } from 'node:buffer';
import { crc32 } from 'node:zlib';
import type { Transaction } from 'lmdb';
import { fail } from '../errors.js';
import { Bytes } from './bytes.js';
import type { Database, Write } from './database.js';
import { Slabs } from './slabs.js';

const CHECKSUM_BYTES = 4;

/** Keys are strings of bytes. */
function keyBytes(key: string): Buffer {
  return Buffer.from(key, 'latin1');
}

/** The checksum covers the key too, so that a record under the wrong key is noticed. */
export function seal(key: string, content: Uint8Array, slabs?: Slabs): Write {
  const name = keyBytes(key);
  const length = content.length + CHECKSUM_BYTES;
  const value = slabs?.allocate(length) ?? Buffer.allocUnsafe(length);
  value.set(content);
  value.writeUInt32LE(crc32(content, crc32(name)), content.length);
  return [name, value];
}

export type Lookup = 'found' | 'absent' | 'damaged';

export class Records {
  unsavedBytes = 0;
  private database: Database | undefined;
  private readonly unsaved = new Map<string, Write>();
  /** The checkpoint that a read-only world sees. */
  private snapshot: Transaction | undefined = undefined;
  private readonly slabs = new Slabs();
  private readonly neighbour = new Bytes();

  constructor(database: Database) {
    this.database = database;
  }

  get hasUnsaved(): boolean {
    return this.unsaved.size > 0;
  }

  get open(): Database {
    return this.database ?? fail('CLOSED', 'this world has been closed');
  }

  /** From now on, reads see the latest commit and no later one. */
  freeze(): void {
    const { root } = this.open;
    this.snapshot?.done();
    root.resetReadTxn();
    this.snapshot = root.useReadTransaction();
  }

  read(key: string, into: Bytes): Lookup {
    const { root } = this.open;
    const name = keyBytes(key);
    const write = this.unsaved.get(key);
    let value: Buffer | undefined;
    try {
      // The published types leave out the options.
      const get = root.getBinaryFast as (key: Buffer, options: object) => Buffer | undefined;
      value = write === undefined ? get.call(root, name, { transaction: this.snapshot }) : write[1];
    } catch {
      return 'damaged';
    }
    if (value === undefined) return 'absent';
    const length = value.length - CHECKSUM_BYTES;
    if (length < 0) return 'damaged';
    into.length = 0;
    into.extend(length);
    // lmdb reuses the buffer, whose `length` is not its true one.
    value = Buffer.from(value.buffer, value.byteOffset, length + CHECKSUM_BYTES);
    value.copy(into.u8, 0, 0, length);
    return crc32(into.content, crc32(name)) === value.readUInt32LE(length) ? 'found' : 'damaged';
  }

  /**
   * `read`, for a key that nothing else vouches for. A search that a damaged key leads astray ends beside that key, so
   * an absence is believed only between sound records.
   */
  search(key: string, into: Bytes): Lookup {
    const lookup = this.read(key, into);
    if (lookup !== 'absent' || this.unsaved.has(key)) return lookup;
    for (const reverse of [false, true]) {
      const [next] = this.savedKeys({ start: keyBytes(key), reverse, limit: 1 });
      if (next !== undefined && !this.unsaved.has(next) && this.read(next, this.neighbour) !== 'found')
        return 'damaged';
    }
    return 'absent';
  }

  /** Copies the content. */
  put(key: string, content: Uint8Array): void {
    this.hold(key, seal(key, content, this.slabs));
  }

  remove(key: string): void {
    this.hold(key, [keyBytes(key), undefined]);
  }

  /** In no order. */
  *keys(prefix: string): Generator<string> {
    for (const key of this.savedKeys({ start: keyBytes(prefix) })) {
      if (!key.startsWith(prefix)) break;
      if (!this.unsaved.has(key)) yield key;
    }
    for (const [key, [, value]] of this.unsaved) if (value !== undefined && key.startsWith(prefix)) yield key;
  }

  /** Saves every write so far, as one step. */
  async commit(): Promise<void> {
    const writes = new Map(this.unsaved);
    const slabs = this.slabs.seal();
    await this.open.commit([...writes.values()]);
    this.slabs.release(slabs);
    for (const [key, write] of writes) {
      if (this.unsaved.get(key) !== write) continue;
      this.unsaved.delete(key);
      this.unsavedBytes -= write[1]?.length ?? 0;
    }
  }

  async close(): Promise<void> {
    const database = this.open;
    this.snapshot?.done();
    this.database = undefined;
    this.unsaved.clear();
    this.slabs.release([]);
    await database.close();
  }

  private hold(key: string, write: Write): void {
    this.unsavedBytes += (write[1]?.length ?? 0) - (this.unsaved.get(key)?.[1]?.length ?? 0);
    this.unsaved.set(key, write);
  }

  private *savedKeys(range: { start: Buffer; reverse?: boolean; limit?: number }): Generator<string> {
    const { root, file } = this.open;
    try {
      for (const key of root.getKeys({ ...range, transaction: this.snapshot })) yield key.toString('latin1');
    } catch (error) {
      fail('CORRUPT', `the keys in ${file} cannot be listed: ${(error as Error).message}`);
    }
  }
}
