// A world's access to its lmdb file. Each call first has `TreeGuard` check the pages that it needs. A reader stays on
// one commit.

import { Buffer } from 'node:buffer';
import { fail } from '../../base/errors.js';
import { hasValidChecksum, keyBytes } from './checksum.js';
import { Database, type Write } from './database.js';
import type { Lmdb } from './environment.js';
import { readFailure } from './failures.js';
import type { FilePages } from './file-pages.js';
import { ReadTransaction } from './read-transaction.js';
import { checkReaderLimit, type Root } from './reader-table.js';
import { TreeGuard } from './tree-guard.js';
import { AFTER_EVERY_KEY } from './tree-page.js';

/** Takes a few milliseconds and covers all of a small world, so that damage there is found before play begins. */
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
  private transaction: ReadTransaction | undefined = undefined;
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
    const transaction = new ReadTransaction(database);
    this.transaction?.close();
    this.transaction = transaction;
    this.guard = new TreeGuard(transaction.pages);
  }

  /** Checks every page anew, a page at each step. */
  *checkAll(): Generator<void> {
    const transaction = new ReadTransaction(this.database);
    try {
      yield* transaction.iterate(() => guardForWrites(transaction.pages).checkAll());
    } finally {
      transaction.close();
    }
  }

  /** The value is valid until the next call. */
  get(key: string, name: Buffer): Buffer | undefined {
    const value = this.read(() => {
      this.guard.beforeGet(key);
      return (this.root.getBinaryFast as Get)(name, this.options);
    });
    // lmdb reuses the buffer, whose `length` is not its true one.
    return value && Buffer.from(value.buffer, value.byteOffset, value.length);
  }

  /**
   * A damaged key can make a search miss. Such a search ends next to that key, so both neighbours' checksums are
   * checked.
   */
  isSurelyAbsent(key: string): boolean {
    const start = keyBytes(key);
    return this.read(() => {
      this.guard.beforeListing(key, key);
      return [1, -1].every((side) => {
        const [next] = this.root.getRange({ start, reverse: side < 0, limit: 1, ...this.options });
        return next === undefined || (next.key.compare(start) === side && hasValidChecksum(next.key, next.value));
      });
    });
  }

  *keys(prefix: string): Generator<string> {
    const list = (): Iterable<Buffer> => {
      this.guard.beforeListing(prefix, prefix + AFTER_EVERY_KEY);
      return this.root.getKeys({ start: keyBytes(prefix), ...this.options });
    };
    try {
      for (const name of this.transaction?.iterate(list) ?? list()) {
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
    this.transaction?.close();
    return this.database.close();
  }

  private guardWrites(writes: readonly Write[]): void {
    for (const { key, value } of writes) {
      if (value === undefined) this.guard.beforeRemove(key);
      else this.guard.beforePut(key);
    }
  }

  private get options(): object {
    return this.transaction?.options ?? this.database.lastCommit;
  }

  private read<Result>(work: () => Result): Result {
    try {
      return this.transaction === undefined ? work() : this.transaction.read(work);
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
