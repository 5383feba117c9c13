// One commit, held for reading while a writer goes on.
//
// The writer preserves the commit's pages only if it sees this reader in the table of readers. It does not if the
// reader may not write the table, or if the table has been deleted or reset. lmdb reports none of that, so each read is
// checked.

import type { Transaction } from 'lmdb';
import { fail } from '../../base/errors.js';
import type { Database } from './database.js';
import { readFailure } from './failures.js';
import type { FilePages } from './file-pages.js';
import { beginRead, hasReaderTable, listOwnCommits, readerTableOf } from './reader-table.js';

export class ReadTransaction {
  /** For lmdb's reads. */
  readonly options: { readonly transaction: Transaction };
  /** These may be of a later commit. But then its writer has checked the pages in which the two differ. */
  readonly pages: FilePages;
  private readonly database: Database;
  /** The transaction's commit is no older than this one, and no newer than that of `pages`. */
  private readonly earliestCommit: number;
  /** The file's latest commit when this transaction was last found to be safe. */
  private checked: FilePages;

  constructor(database: Database) {
    const { root, file } = database;
    this.database = database;
    this.checked = database.readPages();
    // A commit reaches the table a moment after it reaches the file.
    this.earliestCommit = this.checked.commit - 1;
    let transaction: Transaction | undefined;
    try {
      transaction = beginRead(root);
      this.options = { transaction };
      this.pages = database.readPages();
      // The writer's own table is known to be up to date.
      if (database.isReadOnly && hasReaderTable(root)) this.checkSlot();
    } catch (cause) {
      transaction?.done();
      throw readFailure(file, cause);
    }
  }

  /** Throws if the writer may have reused pages, before or while `work` read them. */
  read<Result>(work: () => Result): Result {
    this.check();
    try {
      return work();
    } finally {
      this.check();
    }
  }

  /** `read`, for each step of an iteration. */
  *iterate<Item>(start: () => Iterable<Item>): Generator<Item> {
    const items = this.read(() => start()[Symbol.iterator]());
    const step = (): IteratorResult<Item> => items.next();
    try {
      for (let next = this.read(step); !next.done; next = this.read(step)) yield next.value;
    } finally {
      items.return?.();
    }
  }

  close(): void {
    const { root } = this.database;
    // After this, `done()` frees the slot even if lmdb has used the transaction for a read of its own.
    root.resetReadTxn();
    this.options.transaction.done();
  }

  private check(): void {
    if (!this.checked.isOutdated) return;
    const { root, file } = this.database;
    if (!hasReaderTable(root))
      fail(
        'STORAGE_FAILED',
        `${file} has changed, and this reader cannot keep its checkpoint without write permission on ` +
          `${readerTableOf(file)}; grant that, or read a backup`,
      );
    this.checkSlot();
  }

  /** The slot must still be there, in a table that the writer keeps up to date. */
  private checkSlot(): void {
    const { root, file } = this.database;
    const latest = this.database.readPages();
    const commits = listOwnCommits(root);
    const hasSlot = commits.some((commit) => commit >= this.earliestCommit && commit <= this.pages.commit);
    // The table may be one commit behind. That is safe, since lmdb always preserves the last two commits.
    if (!hasSlot || Math.max(...commits) < latest.commit - 1)
      fail(
        'STORAGE_FAILED',
        `this reader cannot keep its checkpoint, since ${readerTableOf(file)} was deleted, replaced or reset while ` +
          'in use; open the world again, and if that fails too, restart its writer',
      );
    this.checked = latest;
  }
}
