// Opens the files in a world's directory, or creates them.

import { closeSync, existsSync, mkdirSync, statSync } from 'node:fs';
import { endianness } from 'node:os';
import { join, resolve } from 'node:path';
import { fail } from '../base/errors.js';
import { encodeWrite } from './file/checksum.js';
import { Database } from './file/database.js';
import { writeAtomically } from './file/durable.js';
import { importLmdb, type Lmdb } from './file/environment.js';
import { storageFailure } from './file/failures.js';
import { GuardedTree } from './file/guarded-tree.js';
import { IdReservation, RESERVATION_FILE, readReservation } from './file/id-reservation.js';
import { readerTableOf } from './file/reader-table.js';
import { Records } from './file/records.js';
import { CAN_LOCK_DATA_FILE, LOCK_FILE, lockForWriting } from './file/writer-lock.js';
import { counterOf, encodeHead, HEAD_KEY, type Head, readHead } from './format/head.js';

export const DATA_FILE = 'world.mdb';
/** Marks a backup that has not finished. */
export const PARTIAL_SUFFIX = '.partial';
/** Marks a new or compacted world that has not finished. */
export const DRAFT_SUFFIX = '.new';
/** Before the umask. It is lmdb's default. */
const NEW_FILE_MODE = 0o664;

export interface WorldFiles {
  readonly directory: string;
  readonly records: Records;
  readonly head: Head;
  /** Undefined in a read-only world. */
  readonly reservation: IdReservation | undefined;
  close(): Promise<void>;
}

/** A backup has had no writer, and needs no reservation. */
export function hasHadWriter(directory: string): boolean {
  return existsSync(join(directory, DATA_FILE)) && existsSync(join(directory, LOCK_FILE));
}

/** For a reader. The writer may have issued ids after the checkpoint, and then crashed or gone on. */
export function findUnissuedId(directory: string, savedNextId: number): number {
  return readReservation(directory, savedNextId, hasHadWriter(directory)).end;
}

/** Throws if the data file is missing, unless it may be created and the directory shows no sign of an earlier world. */
export function checkPresence(directory: string, mayCreate: boolean): void {
  const file = join(directory, DATA_FILE);
  if (statSync(directory, { throwIfNoEntry: false })?.isDirectory() === false)
    fail('NOT_A_WORLD', `${directory} is a file, and a world is a directory`);
  if (statSync(file, { throwIfNoEntry: false }) !== undefined) return;
  const traces = [join(directory, RESERVATION_FILE), readerTableOf(file), file + PARTIAL_SUFFIX];
  if (traces.some((trace) => existsSync(trace)))
    fail('WORLD_NOT_FOUND', `${file} is missing; restore it, or remove ${directory} to start anew`);
  if (!mayCreate) fail('WORLD_NOT_FOUND', `there is no world in ${directory}`);
}

/** The file is created atomically with its head record, so a file with no head is never mistaken for a new world. */
function createDataFile(lmdb: Lmdb, file: string, head: Head): Promise<void> {
  const first = encodeWrite(HEAD_KEY, [encodeHead(head)]);
  return writeAtomically(file, file + DRAFT_SUFFIX, (draft) =>
    Database.create(lmdb, draft, NEW_FILE_MODE, (database) => database.commit([first])),
  );
}

/** Keeps other writers out until the returned function is called. `create` runs if there is no data file yet. */
export async function lockWorld(directory: string, create?: () => Promise<void>): Promise<() => void> {
  const file = join(directory, DATA_FILE);
  const locks = [await lockForWriting(join(directory, LOCK_FILE), 'a+')];
  const unlock = (): void => locks.forEach(closeSync);
  try {
    if (!existsSync(file)) await create?.();
    // Locks the data file too, in case someone deletes the lock file. Two writers would overwrite each other's
    // entities.
    if (CAN_LOCK_DATA_FILE) locks.push(await lockForWriting(file, 'r+'));
    return unlock;
  } catch (error) {
    unlock();
    throw error;
  }
}

/** Without `headIfNew`, the world must exist. */
export async function openFiles(path: string, readOnly: boolean, headIfNew: Head | undefined): Promise<WorldFiles> {
  if (endianness() !== 'LE') fail('UNSUPPORTED', 'persistent worlds need a little-endian machine');
  const directory = resolve(path);
  const file = join(directory, DATA_FILE);
  const lmdb = await importLmdb();
  const undo: (() => unknown)[] = [];
  const close = async (): Promise<void> => {
    while (undo.length > 0) await undo.pop()?.();
  };
  try {
    checkPresence(directory, headIfNew !== undefined);
    const hadWriter = hasHadWriter(directory);
    if (!readOnly) {
      mkdirSync(directory, { recursive: true });
      undo.push(await lockWorld(directory, headIfNew && (() => createDataFile(lmdb, file, headIfNew))));
    }
    const records = new Records(await GuardedTree.open(lmdb, file, readOnly));
    undo.push(() => records.close());
    const head = readHead(records);
    const reservation = readOnly ? undefined : new IdReservation(directory, counterOf(head), hadWriter);
    undo.push(() => reservation?.close());
    return { directory, records, head, reservation, close };
  } catch (cause) {
    await close();
    throw storageFailure(`open ${directory}`, cause);
  }
}
