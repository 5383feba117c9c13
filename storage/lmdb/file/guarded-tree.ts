// One world's way into its lmdb file. Every call passes the guard first, and a reader keeps to one commit.

import { Buffer } from 'node:buffer';
import { fail } from '../../base/errors.js';
import { isSound, keyBytes } from './checksum.js';
import { Database, type Write } from './database.js';
import type { Lmdb } from './environment.js';
import { readFailure } from './failures.js';
import type { FilePages } from './file-pages.js';
import { checkReaderLimit, type Root } from './reader-table.js';
import { Snapshot } from './snapshot.js';
import { TreeGuard } from './tree-guard.js';
import { AFTER_EVERY_KEY } from './tree-page.js';

/** All of a small world, in a few milliseconds, so that damage there is found before play begins. */
const PAGES_CHECKED_AT_OPEN = 256;

/** The published types leave out the options. */
type Get = (key: Buffer, options: object) => Buffer | undefined;

export type CommitFailureListener = (error: unknown, writes: readonly Write[]) => void;

export class GuardedTree {
  readonly database: Database;
  /** The memory of the writes' values is reused once the listeners have returned. */
  readonly commitFailureListeners = new Set<CommitFailureListener>();
  private readonly root: Root;
  /** A reader's commit. */
  private snapshot: Snapshot | undefined = undefined;
  private guard!: TreeGuard;

  private constructor(database: Database) {
    this.database = database;
    this.root = database.root;
  }

  static async open(lmdb: Lmdb, file: string, readOnly: boolean): Promise<GuardedTree> {
    const tree = new GuardedTree(await Database.open(lmdb, file, readOnly));
    try {
      if (readOnly) {
        tree.freeze();
        checkReaderLimit(tree.root, file);
      } else tree.guard = guardForWrites(tree.database.readPages());
      tree.read(() => {
        const steps = tree.guard.checkAll();
        for (let pages = 0; pages < PAGES_CHECKED_AT_OPEN && !steps.next().done; pages++);
      });
      return tree;
    } catch (error) {
      await tree.close();
      throw error;
    }
  }

  /** From now on, reads see the latest commit and no later one. */
  freeze(): void {
    const { database } = this;
    if (database.isDeleted)
      fail('STORAGE_FAILED', `${database.file} was deleted or replaced while its world was open; open the world again`);
    const snapshot = new Snapshot(database);
    this.snapshot?.close();
    this.snapshot = snapshot;
    this.guard = new TreeGuard(snapshot.pages);
  }

  /** Checks every page anew, a page at each step. */
  *checkAll(): Generator<void> {
    const snapshot = new Snapshot(this.database);
    try {
      yield* snapshot.iterate(() => guardForWrites(snapshot.pages).checkAll());
    } finally {
      snapshot.close();
    }
  }

  /** The value lasts until the next call. */
  get(key: string, name: Buffer): Buffer | undefined {
    const value = this.read(() => {
      this.guard.beforeGet(key);
      return (this.root.getBinaryFast as Get)(name, this.options);
    });
    // lmdb reuses the buffer, whose `length` is not its true one.
    return value && Buffer.from(value.buffer, value.byteOffset, value.length);
  }

  /** A search that a damaged key leads astray ends beside that key, so an absence counts only between sound records. */
  isSurelyAbsent(key: string): boolean {
    const start = keyBytes(key);
    return this.read(() => {
      this.guard.beforeListing(key, key);
      return [1, -1].every((side) => {
        const [next] = this.root.getRange({ start, reverse: side < 0, limit: 1, ...this.options });
        return next === undefined || (next.key.compare(start) === side && isSound(next.key, next.value));
      });
    });
  }

  *keys(prefix: string): Generator<string> {
    const list = (): Iterable<Buffer> => {
      this.guard.beforeListing(prefix, prefix + AFTER_EVERY_KEY);
      return this.root.getKeys({ start: keyBytes(prefix), ...this.options });
    };
    try {
      for (const name of this.snapshot?.iterate(list) ?? list()) {
        const key = name.toString('latin1');
        if (!key.startsWith(prefix)) return;
        yield key;
      }
    } catch (cause) {
      throw readFailure(this.database.file, cause);
    }
  }

  async commit(writes: readonly Write[], cancelKey: string): Promise<void> {
    this.guard.beforeGet(cancelKey);
    this.guardWrites(writes);
    try {
      await this.database.commit(writes, keyBytes(cancelKey));
    } catch (error) {
      for (const listener of this.commitFailureListeners) listener(error, writes);
      throw error;
    }
  }

  commitSync(writes: readonly Write[], isAlone: boolean): void {
    this.guardWrites(writes);
    this.database.commitSync(writes, isAlone);
  }

  close(): Promise<void> {
    this.snapshot?.close();
    return this.database.close();
  }

  private guardWrites(writes: readonly Write[]): void {
    for (const { key, value } of writes) {
      if (value === undefined) this.guard.beforeRemove(key);
      else this.guard.beforePut(key);
    }
  }

  private get options(): object {
    return this.snapshot?.options ?? this.database.lastCommit;
  }

  private read<Result>(work: () => Result): Result {
    try {
      return this.snapshot === undefined ? work() : this.snapshot.read(work);
    } catch (cause) {
      throw readFailure(this.database.file, cause);
    }
  }
}

function guardForWrites(pages: FilePages): TreeGuard {
  const guard = new TreeGuard(pages);
  guard.checkFreeTree();
  return guard;
}
