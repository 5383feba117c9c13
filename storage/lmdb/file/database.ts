// The lmdb file of a world. lmdb trusts its file and crashes the process on a bad one, so its start is checked first.

import { Buffer } from 'node:buffer';
import { closeSync, existsSync, fstatSync, ftruncateSync, openSync, rmSync, statSync, writeFileSync } from 'node:fs';
import type { RootDatabase } from 'lmdb';
import { fail } from '../../errors.js';
import { flush, writeAtomically } from './durable.js';
import { attempt, importOptional, storageFailure } from './failures.js';
import { FilePages } from './file-pages.js';

const LOCK_FILE_BYTES = 2 ** 14;
/** Covers the list of free pages that a commit writes. */
const SPARE_PAGES = 64;
/** Covers pages that are a third full. */
const MAX_OVERHEAD = 4;

const OPTIONS = {
  noSubdir: true,
  // With the defaults of these two, a full disk is an unhandled rejection and `close` hangs.
  overlappingSync: false,
  eventTurnBatching: false,
  // By default lmdb's thread starts on a large batch while it is still being queued. It reads the queue with no memory
  // barrier, so on arm64 it can see a write before that write's key, and then abort the process. The option is
  // undocumented, so package.json pins lmdb: before raising that, see that its write.js still honours it.
  batchStartThreshold: Infinity,
};

export type Root = RootDatabase<Buffer, Buffer>;
export type Lmdb = typeof import('lmdb');

export interface Write {
  /** A string of bytes, and the same as a buffer. */
  readonly key: string;
  readonly name: Buffer;
  /** With none, the key is removed. */
  readonly value: Buffer | undefined;
}

interface Stats {
  readonly pageSize: number;
  readonly lastPageNumber: number;
  readonly treeDepth: number;
  readonly treeBranchPageCount: number;
  readonly treeLeafPageCount: number;
}

export function importLmdb(): Promise<Lmdb> {
  return importOptional('lmdb', () => import('lmdb'));
}

/** lmdb allows one handle on a file in a process, so worlds share it. By device and inode. */
const shared = new Map<string, Database>();

export class Database {
  readonly root: Root;
  readonly file: string;
  private readonly isReadOnly: boolean;
  /** The path may come to name another file, so this holds on to its own. */
  private readonly descriptor: number;
  private identity = '';
  private users = 1;

  private constructor(lmdb: Lmdb, file: string, readOnly: boolean) {
    this.file = file;
    this.isReadOnly = readOnly;
    allocateLockFile(`${file}-lock`);
    this.root = lmdb.open<Buffer, Buffer>({
      path: file,
      encoding: 'binary',
      keyEncoding: 'binary',
      readOnly,
      ...OPTIONS,
    });
    this.descriptor = openSync(file, readOnly ? 'r' : 'r+');
  }

  /** The file appears with its first record or not at all, so one without that record is never taken for new. */
  static async create(lmdb: Lmdb, file: string, first: Write): Promise<void> {
    await writeAtomically(file, `${file}.new`, async (draft) => {
      const database = new Database(lmdb, draft, false);
      try {
        await database.commit([first]);
      } finally {
        await database.close();
      }
    });
  }

  static open(lmdb: Lmdb, file: string, readOnly: boolean): Database {
    const { dev, ino } = statSync(file, { bigint: true });
    const known = shared.get(`${dev}/${ino}`);
    if (known !== undefined) {
      if (known.isReadOnly && !readOnly)
        fail('WORLD_IN_USE', `${file} is open read-only in this process; open the writer first`);
      known.users++;
      return known;
    }
    checkMetaPages(file);
    const database = new Database(lmdb, file, readOnly);
    database.identity = `${dev}/${ino}`;
    shared.set(database.identity, database);
    return database;
  }

  /** The pages of the last commit. A writer may reuse them, unless a read transaction that is no newer is held. */
  readPages(): FilePages {
    return attempt(`read ${this.file}`, () => new FilePages(this.file, this.descriptor));
  }

  /**
   * One transaction, on another thread. Each key comes once, and the values stay as they are until it settles.
   * It writes nothing if `cancelKey` is in the file by the time it runs.
   */
  async commit(writes: readonly Write[], cancelKey?: Buffer): Promise<void> {
    const { root, file } = this;
    const usedBefore = this.usedBytes;
    try {
      // A reader that was killed would keep its checkpoint's pages from ever being reused.
      root.readerCheck();
      this.resize(usedBefore + this.mostGrowth(writes));
      const write = (): void => this.write(writes);
      await (cancelKey === undefined ? root.batch(write) : root.ifNoExists(cancelKey, write));
    } catch (error) {
      const cause = await (error as { commitError?: Promise<unknown> }).commitError?.catch((reason) => reason);
      throw storageFailure(`write to ${file} (is the disk full?)`, cause ?? error);
    } finally {
      root.resetReadTxn();
      this.resize(Math.max(usedBefore, this.usedBytes));
    }
    this.checkLinked();
  }

  /** One transaction, on this thread. `isAlone` is false while a `commit` has not settled. */
  commitSync(writes: readonly Write[], isAlone: boolean): void {
    const { root, file } = this;
    // The other thread may be writing at the end of the file, so the file must not be cut then.
    const leastBytes = isAlone ? this.usedBytes : fstatSync(this.descriptor).size;
    try {
      attempt(`write to ${file} (is the disk full?)`, () => {
        root.readerCheck();
        this.resize(Math.max(leastBytes, this.usedBytes + this.mostGrowth(writes)));
        root.transactionSync(() => this.write(writes));
      });
    } finally {
      root.resetReadTxn();
      if (isAlone) this.resize(Math.max(leastBytes, this.usedBytes));
    }
    this.checkLinked();
  }

  /** Copies the last commit. A compacted copy would crash on its first write. */
  async copyTo(file: string): Promise<void> {
    // lmdb would read past the end of a file that has been cut short.
    this.readPages();
    await this.root.backup(file, false);
    flush(file);
  }

  async close(): Promise<void> {
    if (--this.users > 0) return;
    shared.delete(this.identity);
    await this.root.close();
    closeSync(this.descriptor);
  }

  private write(writes: readonly Write[]): void {
    for (const { name, value } of writes) {
      if (value === undefined) this.root.remove(name);
      else this.root.put(name, value);
    }
  }

  private checkLinked(): void {
    if (fstatSync(this.descriptor).nlink === 0)
      fail('STORAGE_FAILED', `${this.file} was deleted or replaced while its world was open, so nothing can be saved`);
  }

  private get usedBytes(): number {
    const { lastPageNumber, pageSize } = this.root.getStats() as Stats;
    return (lastPageNumber + 1) * pageSize;
  }

  /**
   * lmdb never writes a page that it takes and frees in one commit, which can leave a sound file looking truncated.
   * So the file is given a hole of more than the commit can take beforehand, and is cut to size afterwards.
   */
  private mostGrowth(writes: readonly Write[]): number {
    const { pageSize, treeDepth, treeBranchPageCount, treeLeafPageCount } = this.root.getStats() as Stats;
    const copiedPages = Math.min(writes.length * treeDepth * 2, treeBranchPageCount + treeLeafPageCount);
    const bytes = writes.reduce((sum, { key, value }) => sum + key.length + (value?.length ?? 0), 0);
    return (copiedPages + SPARE_PAGES) * pageSize + bytes * MAX_OVERHEAD;
  }

  private resize(bytes: number): void {
    const { descriptor } = this;
    try {
      if (fstatSync(descriptor).size !== bytes) ftruncateSync(descriptor, bytes);
    } catch {
      // Whether there is room is for the commit to say.
    }
  }
}

function checkMetaPages(file: string): void {
  const descriptor = openSync(file, 'r');
  try {
    new FilePages(file, descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** lmdb maps this file, and on a full disk a hole in it is a SIGBUS. */
function allocateLockFile(file: string): void {
  try {
    writeFileSync(file, Buffer.alloc(LOCK_FILE_BYTES), { flag: 'ax' });
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'EEXIST' || code === 'EROFS') return;
    if (existsSync(file)) rmSync(file);
    throw error;
  }
}
