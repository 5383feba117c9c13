// One world's way into its lmdb file. Every call passes the guard first, and a reader keeps to one commit.

import { Buffer } from 'node:buffer';
import type { Transaction } from 'lmdb';
import { fail } from '../../errors.js';
import { isSound, keyBytes } from './checksum.js';
import type { Database, Root, Write } from './database.js';
import { TreeGuard } from './tree-guard.js';
import { AFTER_EVERY_KEY } from './tree-page.js';

/** All of a small world, in a few milliseconds, so that damage there is found before play begins. */
const PAGES_CHECKED_AT_OPEN = 256;

/** The published types leave out the options. */
type Get = (key: Buffer, options: object) => Buffer | undefined;

export class GuardedTree {
  readonly database: Database;
  private readonly root: Root;
  /** A reader's commit. */
  private readonly snapshot: { transaction: Transaction | undefined } = { transaction: undefined };
  private guard!: TreeGuard;

  private constructor(database: Database) {
    this.database = database;
    this.root = database.root;
  }

  /** Takes over the database, and closes it on failure. */
  static async open(database: Database, readOnly: boolean): Promise<GuardedTree> {
    const tree = new GuardedTree(database);
    try {
      if (readOnly) tree.freeze();
      else tree.guard = tree.guardForWrites();
      const steps = tree.guard.checkAll();
      for (let pages = 0; pages < PAGES_CHECKED_AT_OPEN && !steps.next().done; pages++);
      return tree;
    } catch (error) {
      await tree.close();
      throw error;
    }
  }

  /** From now on, reads see the latest commit and no later one. */
  freeze(): void {
    const { root, snapshot } = this;
    snapshot.transaction?.done();
    root.resetReadTxn();
    snapshot.transaction = root.useReadTransaction();
    // These may be of a later commit. But then its writer has checked the pages in which the two differ.
    this.guard = new TreeGuard(this.database.readPages());
  }

  /** Checks every page anew, a page at each step. */
  *checkAll(): Generator<void> {
    const transaction = this.root.useReadTransaction();
    try {
      yield* this.guardForWrites().checkAll();
    } finally {
      transaction.done();
    }
  }

  /** The value lasts until the next call. */
  get(key: string, name: Buffer): Buffer | undefined {
    this.guard.beforeGet(key);
    const value = (this.root.getBinaryFast as Get)(name, this.snapshot);
    // lmdb reuses the buffer, whose `length` is not its true one.
    return value && Buffer.from(value.buffer, value.byteOffset, value.length);
  }

  /** A search that a damaged key leads astray ends beside that key, so an absence counts only between sound records. */
  isSurelyAbsent(key: string): boolean {
    const start = keyBytes(key);
    this.guard.beforeListing(key, key);
    return [1, -1].every((side) => {
      const [next] = this.listing(this.root.getRange({ start, reverse: side < 0, limit: 1, ...this.snapshot }));
      return next === undefined || (next.key.compare(start) === side && isSound(next.key, next.value));
    });
  }

  *keys(prefix: string): Generator<string> {
    this.guard.beforeListing(prefix, prefix + AFTER_EVERY_KEY);
    for (const name of this.listing(this.root.getKeys({ start: keyBytes(prefix), ...this.snapshot }))) {
      const key = name.toString('latin1');
      if (!key.startsWith(prefix)) return;
      yield key;
    }
  }

  commit(writes: readonly Write[], cancelKey: string): Promise<void> {
    this.guard.beforeGet(cancelKey);
    this.guardWrites(writes);
    return this.database.commit(writes, keyBytes(cancelKey));
  }

  commitSync(writes: readonly Write[], isAlone: boolean): void {
    this.guardWrites(writes);
    this.database.commitSync(writes, isAlone);
  }

  close(): Promise<void> {
    this.snapshot.transaction?.done();
    return this.database.close();
  }

  private guardWrites(writes: readonly Write[]): void {
    for (const { key, value } of writes) {
      if (value === undefined) this.guard.beforeRemove(key);
      else this.guard.beforePut(key);
    }
  }

  private guardForWrites(): TreeGuard {
    const guard = new TreeGuard(this.database.readPages());
    guard.checkFreeTree();
    return guard;
  }

  private *listing<Entry>(range: Iterable<Entry>): Generator<Entry> {
    try {
      yield* range;
    } catch (error) {
      fail('CORRUPT', `the keys in ${this.database.file} cannot be listed: ${(error as Error).message}`);
    }
  }
}
