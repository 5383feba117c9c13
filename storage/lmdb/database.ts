// The lmdb file of a world. lmdb trusts its file and crashes the process on a bad one, so it is checked first.

import { Buffer } from 'node:buffer';
import {
  closeSync,
  existsSync,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import type { RootDatabase } from 'lmdb';
import { fail } from '../errors.js';
import { attempt, importOptional, storageFailure } from './failures.js';
import { checkFile } from './file-check.js';

export const DATA_FILE = 'world.mdb';
/** Marks a backup that has not finished. */
export const PARTIAL_SUFFIX = '.partial';
/** All of a small world, and the top of a large one, in a few milliseconds. */
const PAGES_CHECKED_AT_OPEN = 512;
const LOCK_FILE_BYTES = 2 ** 14;
/** Covers the list of free pages that a commit writes. */
const SPARE_PAGES = 64;
/** Covers pages that are a third full. */
const MAX_OVERHEAD = 4;

export type Root = RootDatabase<Buffer, Buffer>;
export type Lmdb = typeof import('lmdb');
/** With no value, the key is removed. */
export type Write = readonly [key: Buffer, value: Buffer | undefined];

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
  /** The path may come to name another file, so a writer holds on to its own. */
  private readonly descriptor: number | undefined;
  private identity = '';
  private users = 1;

  private constructor(lmdb: Lmdb, file: string, readOnly: boolean) {
    this.file = file;
    this.isReadOnly = readOnly;
    allocateLockFile(`${file}-lock`);
    // With the defaults, a full disk is an unhandled rejection and `close` hangs.
    const options = { noSubdir: true, overlappingSync: false, eventTurnBatching: false, readOnly };
    this.root = lmdb.open<Buffer, Buffer>({ path: file, encoding: 'binary', keyEncoding: 'binary', ...options });
    this.descriptor = readOnly ? undefined : openSync(file, 'r+');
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

  static async open(lmdb: Lmdb, file: string, readOnly: boolean): Promise<Database> {
    const { dev, ino } = statSync(file, { bigint: true });
    const known = shared.get(`${dev}/${ino}`);
    if (known !== undefined) {
      if (known.isReadOnly && !readOnly)
        fail('WORLD_IN_USE', `${file} is open read-only in this process; open the writer first`);
      known.users++;
      return known;
    }
    checkFile(file, 0);
    const database = new Database(lmdb, file, readOnly);
    try {
      database.checkPages(PAGES_CHECKED_AT_OPEN);
    } catch (error) {
      await database.close();
      throw error;
    }
    database.identity = `${dev}/${ino}`;
    shared.set(database.identity, database);
    return database;
  }

  checkPages(limit: number): void {
    const transaction = this.root.useReadTransaction();
    try {
      attempt(`read ${this.file}`, () => checkFile(this.file, limit));
    } finally {
      transaction.done();
    }
  }

  /** One transaction, on another thread. Each key comes once, and the values stay as they are until it settles. */
  async commit(writes: readonly Write[]): Promise<void> {
    const { root, file } = this;
    const usedBefore = this.usedBytes;
    try {
      // A reader that was killed would keep its checkpoint's pages from ever being reused.
      root.readerCheck();
      this.resize(usedBefore + this.mostGrowth(writes));
      await root.batch(() => {
        for (const [key, value] of writes) {
          if (value === undefined) root.remove(key);
          else root.put(key, value);
        }
      });
    } catch (error) {
      const cause = await (error as { commitError?: Promise<unknown> }).commitError?.catch((reason) => reason);
      throw storageFailure(`write to ${file} (is the disk full?)`, cause ?? error);
    } finally {
      root.resetReadTxn();
      this.resize(Math.max(usedBefore, this.usedBytes));
    }
    if (fstatSync(this.descriptor as number).nlink === 0)
      fail('STORAGE_FAILED', `${file} was deleted or replaced while its world was open, so nothing can be saved`);
  }

  /** Copies the last commit. A compacted copy would crash on its first write. */
  backup(file: string): Promise<void> {
    return writeAtomically(file, file + PARTIAL_SUFFIX, async (draft) => {
      await this.root.backup(draft, false);
      flush(draft);
    });
  }

  async close(): Promise<void> {
    if (--this.users > 0) return;
    shared.delete(this.identity);
    await this.root.close();
    if (this.descriptor !== undefined) closeSync(this.descriptor);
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
    const bytes = writes.reduce((sum, [key, value]) => sum + key.length + (value?.length ?? 0), 0);
    return (copiedPages + SPARE_PAGES) * pageSize + bytes * MAX_OVERHEAD;
  }

  private resize(bytes: number): void {
    const descriptor = this.descriptor as number;
    try {
      if (fstatSync(descriptor).size !== bytes) ftruncateSync(descriptor, bytes);
    } catch {
      // Whether there is room is for the commit to say.
    }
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

export function flush(path: string): void {
  const isDirectory = statSync(path).isDirectory();
  // Windows cannot flush a directory.
  if (isDirectory && process.platform === 'win32') return;
  const descriptor = openSync(path, isDirectory ? 'r' : 'r+');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

const drafts = new Set<string>();

async function writeAtomically(file: string, draft: string, write: (draft: string) => Promise<void>): Promise<void> {
  if (drafts.has(draft)) fail('WORLD_IN_USE', `${file} is being written already`);
  drafts.add(draft);
  const removeDraft = (): void => {
    for (const path of [draft, `${draft}-lock`]) if (existsSync(path)) rmSync(path);
  };
  try {
    removeDraft();
    await write(draft);
    renameSync(draft, file);
    flush(dirname(file));
  } catch (cause) {
    throw storageFailure(`write ${file}`, cause);
  } finally {
    drafts.delete(draft);
    attempt(`remove ${draft}`, removeDraft);
  }
}
