// The lmdb file of a world. lmdb trusts its file and crashes the process on a bad one, so its start is checked first.

import type { Buffer } from 'node:buffer';
import { closeSync, type Stats as FileStats, fstatSync, ftruncateSync, openSync } from 'node:fs';
import type { Transaction } from 'lmdb';
import { fail } from '../../base/errors.js';
import { type Handle, type Lmdb, openForReading, openForWriting, openHandle } from './environment.js';
import { attempt, storageFailure } from './failures.js';
import { FilePages } from './file-pages.js';
import { beginRead, checkTableForWriter, type Root } from './reader-table.js';

/** Covers the list of free pages that a commit writes. */
const SPARE_PAGES = 64;
/** Covers pages that are a third full. */
const MAX_OVERHEAD = 4;
/** Flushing a file takes longer if its size has changed. So until it is closed, it may be this much too long. */
const MAX_SLACK_BYTES = 2 ** 20;

export interface Write {
  /** The key as a Latin-1 string. `name` is the same key as bytes. */
  readonly key: string;
  readonly name: Buffer;
  /** Undefined removes the key. */
  readonly value: Buffer | undefined;
}

interface Stats {
  readonly pageSize: number;
  readonly lastPageNumber: number;
  readonly treeDepth: number;
  readonly treeBranchPageCount: number;
  readonly treeLeafPageCount: number;
}

function usedBytes({ lastPageNumber, pageSize }: Stats): number {
  return (lastPageNumber + 1) * pageSize;
}

/**
 * An upper bound on how much a commit grows the file. lmdb never writes a page that it allocates and frees in one
 * commit, which can make a valid file look truncated. So the file is extended before the commit, and trimmed after.
 */
function maxGrowth(stats: Stats, writes: readonly Write[]): number {
  const { pageSize, treeDepth, treeBranchPageCount, treeLeafPageCount } = stats;
  const copiedPages = Math.min(writes.length * treeDepth * 2, treeBranchPageCount + treeLeafPageCount);
  const bytes = writes.reduce((sum, { key, value }) => sum + key.length + (value?.length ?? 0), 0);
  return (copiedPages + SPARE_PAGES) * pageSize + bytes * MAX_OVERHEAD;
}

export class Database {
  readonly root: Root;
  readonly file: string;
  readonly isReadOnly: boolean;
  /**
   * The writer's read transaction on its last commit, as options for lmdb's reads. It is renewed after each commit.
   * lmdb's default transaction never changes its slot, and so fails permanently if the table of readers is reset.
   */
  readonly lastCommit: { transaction: Transaction | undefined } = { transaction: undefined };
  private readonly handle: Handle;
  /** Kept open, because the file at the path may be replaced. */
  private readonly descriptor: number;
  /** Where the file may be cut, as of this writer's last commit. */
  private endBytes = Infinity;

  private constructor(file: string, descriptor: number, handle: Handle, readOnly: boolean) {
    this.file = file;
    this.isReadOnly = readOnly;
    this.descriptor = descriptor;
    this.handle = handle;
    this.root = handle.root;
    if (!readOnly) this.renewReadTransaction();
  }

  /** Creates a new file with at most the permissions `mode`, and calls `fill` to write to it. */
  static async create(lmdb: Lmdb, file: string, mode: number, fill: (draft: Database) => Promise<void>): Promise<void> {
    const draft = await Database.using(file, openSync(file, 'wx+', mode), false, () => openHandle(lmdb, file, false));
    try {
      await fill(draft);
    } finally {
      await draft.close();
    }
  }

  static open(lmdb: Lmdb, file: string, readOnly: boolean): Promise<Database> {
    const descriptor = openSync(file, readOnly ? 'r' : 'r+');
    return Database.using(file, descriptor, readOnly, () => {
      const { commit } = new FilePages(file, descriptor);
      return readOnly ? openForReading(lmdb, file) : openForWriting(lmdb, file, commit);
    });
  }

  /** Takes over the descriptor, and closes it on failure. */
  private static async using(
    file: string,
    descriptor: number,
    readOnly: boolean,
    open: () => Handle | Promise<Handle>,
  ): Promise<Database> {
    try {
      return new Database(file, descriptor, await open(), readOnly);
    } catch (error) {
      closeSync(descriptor);
      throw error;
    }
  }

  get fileStats(): FileStats {
    return fstatSync(this.descriptor);
  }

  get isDeleted(): boolean {
    return this.fileStats.nlink === 0;
  }

  /** The pages of the last commit. A writer may reuse them, unless a read transaction that is no newer is held. */
  readPages(): FilePages {
    return attempt(`read ${this.file}`, () => new FilePages(this.file, this.descriptor));
  }

  /**
   * One transaction, on another thread. Keys must be distinct, and the values must not change until it has finished. It
   * writes nothing if `cancelKey` is in the file by the time it runs.
   */
  async commit(writes: readonly Write[], cancelKey?: Buffer): Promise<void> {
    const { root, file } = this;
    checkTableForWriter(root, file);
    const before = this.stats;
    try {
      // A reader that was killed would keep its checkpoint's pages from ever being reused.
      root.readerCheck();
      this.extendTo(usedBytes(before) + maxGrowth(before, writes));
      const write = (): void => this.write(writes);
      await (cancelKey === undefined ? root.batch(write) : root.ifNoExists(cancelKey, write));
    } catch (error) {
      const cause = await (error as { commitError?: Promise<unknown> }).commitError?.catch((reason) => reason);
      throw storageFailure(`write to ${file} (is the disk full?)`, cause ?? error);
    } finally {
      this.renewReadTransaction();
      this.endBytes = Math.max(usedBytes(before), usedBytes(this.stats));
      this.trim(MAX_SLACK_BYTES);
    }
    this.checkLinked();
  }

  /** One transaction, on this thread. `isAlone` is false while a `commit` is under way. */
  commitSync(writes: readonly Write[], isAlone: boolean): void {
    const { root, file } = this;
    checkTableForWriter(root, file);
    const before = this.stats;
    try {
      attempt(`write to ${file} (is the disk full?)`, () => {
        root.readerCheck();
        this.extendTo(usedBytes(before) + maxGrowth(before, writes));
        root.transactionSync(() => this.write(writes));
      });
    } finally {
      this.renewReadTransaction();
      // The other thread may be writing at the end of the file, so the file must not be cut then.
      if (isAlone) this.endBytes = Math.max(usedBytes(before), usedBytes(this.stats));
      this.trim(MAX_SLACK_BYTES);
    }
    this.checkLinked();
  }

  async close(): Promise<void> {
    this.lastCommit.transaction?.done();
    await this.handle.close();
    this.trim(0);
    closeSync(this.descriptor);
  }

  private renewReadTransaction(): void {
    const { root, lastCommit } = this;
    // After this, `done()` frees the slot even if `getStats` has used the transaction.
    root.resetReadTxn();
    lastCommit.transaction?.done();
    lastCommit.transaction = undefined;
    lastCommit.transaction = beginRead(root);
  }

  private write(writes: readonly Write[]): void {
    for (const { name, value } of writes) {
      if (value === undefined) this.root.remove(name);
      else this.root.put(name, value);
    }
  }

  private checkLinked(): void {
    if (this.isDeleted)
      fail('STORAGE_FAILED', `${this.file} was deleted or replaced while its world was open, so nothing can be saved`);
  }

  private get stats(): Stats {
    return this.root.getStats() as Stats;
  }

  private extendTo(bytes: number): void {
    this.endBytes = Infinity;
    if (this.fileStats.size < bytes) this.resize(bytes);
  }

  private trim(slackBytes: number): void {
    if (this.fileStats.size > this.endBytes + slackBytes) this.resize(this.endBytes);
  }

  private resize(bytes: number): void {
    try {
      ftruncateSync(this.descriptor, bytes);
    } catch {
      // If the disk is full, the commit reports it.
    }
  }
}
