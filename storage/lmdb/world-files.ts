// Opens the files in a world's directory, or creates them.

import { Buffer } from 'node:buffer';
import { closeSync, existsSync, mkdirSync, statSync } from 'node:fs';
import { endianness } from 'node:os';
import { join, resolve } from 'node:path';
import { fail } from '../errors.js';
import { seal } from './file/checksum.js';
import { Database, importLmdb } from './file/database.js';
import { storageFailure } from './file/failures.js';
import { GuardedTree } from './file/guarded-tree.js';
import { IdReservation, RESERVATION_FILE } from './file/id-reservation.js';
import { Records } from './file/records.js';
import { CAN_LOCK_DATA_FILE, LOCK_FILE, lockForWriting } from './file/writer-lock.js';
import { encodeHead, HEAD_KEY, type Head, readHead } from './format/head.js';

export const DATA_FILE = 'world.mdb';
/** Marks a backup that has not finished. */
export const PARTIAL_SUFFIX = '.partial';

export interface WorldFiles {
  readonly directory: string;
  readonly records: Records;
  readonly head: Head;
  /** Undefined in a read-only world. */
  readonly reservation: IdReservation | undefined;
  close(): Promise<void>;
}

/** A directory that has lost its world is never taken for a new one. */
function checkPresence(directory: string, mayCreate: boolean): void {
  const file = join(directory, DATA_FILE);
  if (statSync(directory, { throwIfNoEntry: false })?.isDirectory() === false)
    fail('NOT_A_WORLD', `${directory} is a file, and a world is a directory`);
  if (statSync(file, { throwIfNoEntry: false }) !== undefined) return;
  const traces = [join(directory, RESERVATION_FILE), `${file}-lock`, file + PARTIAL_SUFFIX];
  if (traces.some((trace) => existsSync(trace)))
    fail('WORLD_NOT_FOUND', `${file} is missing; restore it, or remove ${directory} to start anew`);
  if (!mayCreate) fail('WORLD_NOT_FOUND', `there is no world in ${directory}`);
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
    // A backup has had no writer, and needs no reservation.
    const hadWriter = existsSync(file) && existsSync(join(directory, LOCK_FILE));
    if (!readOnly) {
      mkdirSync(directory, { recursive: true });
      const lock = await lockForWriting(join(directory, LOCK_FILE), 'a+');
      undo.push(() => closeSync(lock));
      if (!existsSync(file) && headIfNew)
        await Database.create(lmdb, file, seal(HEAD_KEY, [encodeHead(headIfNew)], Buffer.alloc));
      // Someone may take the lock file for stale and delete it, and two writers would overwrite each other's entities.
      if (CAN_LOCK_DATA_FILE) {
        const dataLock = await lockForWriting(file, 'r+');
        undo.push(() => closeSync(dataLock));
      }
    }
    const records = new Records(await GuardedTree.open(Database.open(lmdb, file, readOnly), readOnly));
    undo.push(() => records.close());
    const head = readHead(records);
    const reservation = readOnly ? undefined : new IdReservation(directory, head.nextId, hadWriter);
    undo.push(() => reservation?.close());
    return { directory, records, head, reservation, close };
  } catch (cause) {
    await close();
    throw storageFailure(`open ${directory}`, cause);
  }
}
