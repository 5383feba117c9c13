// A world's records by key, each with a checksum. A write waits in memory, where reads see it, until a commit has
// put it on disk; so a failed commit needs no undoing, and the next one takes its writes along.

import { Buffer } from 'node:buffer';
import type { Transaction } from 'lmdb';
import { fail } from '../errors.js';
import type { Bytes } from './bytes.js';
import { CHECKSUM_BYTES, isSound, keyBytes, seal } from './checksum.js';
import type { Database, Write } from './database.js';
import { Slabs } from './slabs.js';
import { TreeGuard } from './tree-guard.js';
import { AFTER_EVERY_KEY } from './tree-page.js';

/** All of a small world, in a few milliseconds, so that damage there is found before play begins. */
const LEAVES_CHECKED_AT_OPEN = 128;

export type Lookup = 'found' | 'absent' | 'damaged';

export class Records {
  unsavedBytes = 0;
  private database: Database | undefined;
  private unsaved = new Map<string, Write>();
  /** The checkpoint that a read-only world sees. */
  private snapshot: Transaction | undefined = undefined;
  private guard!: TreeGuard;
  private readonly slabs = new Slabs();

  constructor(database: Database) {
    this.database = database;
  }

  /** Comes before every other call. */
  start(readOnly: boolean): void {
    if (readOnly) this.freeze();
    else {
      this.guard = new TreeGuard(this.open.readPages());
      this.guard.checkFreeTree();
    }
    const steps = this.guard.checkAll();
    for (let leaves = 0; leaves < LEAVES_CHECKED_AT_OPEN && !steps.next().done; leaves++);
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
    // These may be of a later commit. But then its writer has checked the pages in which the two differ.
    this.guard = new TreeGuard(this.open.readPages());
  }

  /** Checks all of lmdb's tree anew, a page at each step. */
  *checkTree(): Generator<void> {
    const transaction = this.open.root.useReadTransaction();
    try {
      const guard = new TreeGuard(this.open.readPages());
      guard.checkFreeTree();
      yield* guard.checkAll();
    } finally {
      transaction.done();
    }
  }

  read(key: string, into: Bytes): Lookup {
    const { root } = this.open;
    const name = keyBytes(key);
    const write = this.unsaved.get(key);
    let value: Buffer | undefined;
    try {
      if (write === undefined) this.guard.beforeGet(key);
      // The published types leave out the options.
      const get = root.getBinaryFast as (key: Buffer, options: object) => Buffer | undefined;
      value = write === undefined ? get.call(root, name, { transaction: this.snapshot }) : write[1];
    } catch {
      return 'damaged';
    }
    if (value === undefined) return 'absent';
    // lmdb reuses the buffer, whose `length` is not its true one.
    value = Buffer.from(value.buffer, value.byteOffset, value.length);
    if (!isSound(name, value)) return 'damaged';
    into.length = 0;
    into.extend(value.length);
    into.u8.set(value);
    into.length -= CHECKSUM_BYTES;
    return 'found';
  }

  /**
   * `read`, for a key that nothing else vouches for. A search that a damaged key leads astray ends beside that key, so
   * an absence is believed only between sound records.
   */
  search(key: string, into: Bytes): Lookup {
    const lookup = this.read(key, into);
    if (lookup !== 'absent' || this.unsaved.has(key)) return lookup;
    this.guard.beforeListing(key, key);
    return this.hasSoundNeighbour(key, 1) && this.hasSoundNeighbour(key, -1) ? 'absent' : 'damaged';
  }

  /** Copies the content. */
  put(key: string, content: Uint8Array): void {
    this.putChunks(key, [content]);
  }

  putChunks(key: string, chunks: readonly Uint8Array[]): void {
    this.hold(key, seal(key, chunks, this.slabs.allocate));
  }

  remove(key: string): void {
    this.hold(key, [keyBytes(key), undefined]);
  }

  /** In no order. */
  *keys(prefix: string): Generator<string> {
    const { root } = this.open;
    this.guard.beforeListing(prefix, prefix + AFTER_EVERY_KEY);
    for (const name of this.listing(root.getKeys({ start: keyBytes(prefix), transaction: this.snapshot }))) {
      const key = name.toString('latin1');
      if (!key.startsWith(prefix)) break;
      if (!this.unsaved.has(key)) yield key;
    }
    for (const [key, [, value]] of this.unsaved) if (value !== undefined && key.startsWith(prefix)) yield key;
  }

  /** If `work` throws, its writes are taken back. */
  allOrNothing(work: () => void): void {
    const { unsavedBytes } = this;
    const before = new Map(this.unsaved);
    try {
      work();
    } catch (error) {
      this.unsaved = before;
      this.unsavedBytes = unsavedBytes;
      throw error;
    }
  }

  /** Saves every write so far, as one step. */
  async commit(): Promise<void> {
    const writes = new Map(this.unsaved);
    for (const [key, [, value]] of writes) {
      if (value === undefined) this.guard.beforeRemove(key);
      else this.guard.beforePut(key);
    }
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

  /** True at the end of the keys too. */
  private hasSoundNeighbour(key: string, side: 1 | -1): boolean {
    const start = keyBytes(key);
    const [next] = this.listing(
      this.open.root.getRange({ start, reverse: side < 0, limit: 1, transaction: this.snapshot }),
    );
    return next === undefined || (next.key.compare(start) === side && isSound(next.key, next.value));
  }

  private *listing<Entry>(range: Iterable<Entry>): Generator<Entry> {
    try {
      yield* range;
    } catch (error) {
      fail('CORRUPT', `the keys in ${this.open.file} cannot be listed: ${(error as Error).message}`);
    }
  }
}
