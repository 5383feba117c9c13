// lmdb's table of readers, which is the file `world.mdb-lock`. Each read transaction has a slot there that names its
// commit, and the writer does not reuse the pages of that commit or of later ones.
//
// Never open an existing table with `fs`: closing the descriptor would release the locks that lmdb holds on it.

import { Buffer } from 'node:buffer';
import { rmSync, writeFileSync } from 'node:fs';
import type { RootDatabase, Transaction } from 'lmdb';
import { fail, HinterlandError } from '../../base/errors.js';
import { codeOf, isPermissionError } from './failures.js';

/** Room for 251 slots. */
const TABLE_BYTES = 2 ** 14;
/** Readers are refused past this many slots, which leaves the rest for the writer, backups and brief checks. */
const MAX_SLOTS_FOR_READERS = 200;

export type Root = RootDatabase<Buffer, Buffer>;

export function readerTableOf(file: string): string {
  return `${file}-lock`;
}

/** lmdb maps this file, and on a full disk a hole in it is a SIGBUS. So it is created here, filled with zeros. */
export function createReaderTable(file: string): void {
  try {
    writeFileSync(readerTableOf(file), Buffer.alloc(TABLE_BYTES), { flag: 'ax' });
  } catch (error) {
    if (codeOf(error) === 'EEXIST' || isPermissionError(error)) return;
    removeReaderTable(file);
    throw error;
  }
}

/** Readers that still use the old table notice, in `ReadTransaction`, before they could read a reused page. */
export function removeReaderTable(file: string): void {
  rmSync(readerTableOf(file), { force: true });
}

/** A transaction on the table's latest commit. Its slot is freed by `done()`. */
export function beginRead(root: Root): Transaction {
  root.resetReadTxn();
  const transaction = root.useReadTransaction();
  root.resetReadTxn();
  return transaction;
}

/** lmdb opens a file read-only without its table, and without an error, when it may not write the table. */
export function hasReaderTable(root: Root): boolean {
  return !root.readerList().includes('no reader locks');
}

/** lmdb lists a slot as a process id, a thread id, and a commit or `-`. */
function listSlots(root: Root): { pid: number; commit: number }[] {
  const lines = root.readerList().matchAll(/^ *(\d+) \w+ (\d+|-)$/gm);
  return Array.from(lines, ([, pid, commit]) => ({ pid: Number(pid), commit: Number(commit) }));
}

/** The commits that this process holds, and the latest that the table knows of. */
export function listOwnCommits(root: Root): number[] {
  const latest = beginRead(root);
  try {
    return listSlots(root).flatMap(({ pid, commit }) => (pid === process.pid && !Number.isNaN(commit) ? [commit] : []));
  } finally {
    latest.done();
  }
}

/**
 * A process that opens and closes the table, as by copying the directory, loses its locks on it. The next reader then
 * resets the table, and destroys its mutexes on leaving. lmdb's thread would wait for ever to begin a commit.
 */
export function checkTableForWriter(root: Root, file: string): void {
  if (listSlots(root).some(({ pid }) => pid === process.pid)) return;
  try {
    root.transactionSync(() => {});
  } catch (cause) {
    const advice = 'do not copy an open world as plain files; call backup() to keep what is unsaved';
    throw new HinterlandError('STORAGE_FAILED', `${readerTableOf(file)} was reset while in use: ${advice}`, { cause });
  }
}

export function refuseReader(file: string): never {
  const limit = `a world can be open ${MAX_SLOTS_FOR_READERS} times at once, its writer included`;
  return fail('WORLD_IN_USE', `${file} has too many readers: ${limit}`);
}

/** For a new reader, once it has its slot. */
export function checkReaderLimit(root: Root, file: string): void {
  if (listSlots(root).length > MAX_SLOTS_FOR_READERS) refuseReader(file);
}
