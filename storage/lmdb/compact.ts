// Shrinks a closed world: its records are copied to a new file, which then replaces the old one in a single rename.

import { chmodSync, chownSync, realpathSync, rmSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { copyWorld } from './copy.js';
import { fsyncPath, writeAtomically } from './file/durable.js';
import { importLmdb } from './file/environment.js';
import { storageFailure } from './file/failures.js';
import { GuardedTree } from './file/guarded-tree.js';
import { removeReaderTable } from './file/reader-table.js';
import { Records } from './file/records.js';
import { LOCK_FILE } from './file/writer-lock.js';
import { readHead } from './format/head.js';
import { checkPresence, DATA_FILE, DRAFT_SUFFIX, hasHadWriter, lockWorld } from './world-files.js';

/** The size of a world's file, before and after `compactWorld`. */
export interface Compaction {
  readonly bytesBefore: number;
  readonly bytesAfter: number;
}

async function writeCompactCopy(file: string, draft: string): Promise<void> {
  const records = new Records(await GuardedTree.open(await importLmdb(), file, false));
  try {
    // This refuses a foreign file or a newer format before any work is done.
    readHead(records);
    await copyWorld(records.tree.database, draft, 'the world was not compacted');
  } finally {
    await records.close();
  }
  // The server must still be able to write the file after another user, such as root, has compacted it.
  const { uid, gid, mode } = statSync(file);
  chownSync(draft, uid, gid);
  chmodSync(draft, mode);
  fsyncPath(draft);
  // The table counts the commits of the old file, and readers that are still open keep it from being reset.
  removeReaderTable(file);
}

export async function compact(path: string): Promise<Compaction> {
  const directory = resolve(path);
  const file = join(directory, DATA_FILE);
  const hadWriter = hasHadWriter(directory);
  let unlock: (() => void) | undefined;
  try {
    checkPresence(directory, false);
    unlock = await lockWorld(directory);
    const bytesBefore = statSync(file).size;
    // If the file is a link to another disk, the world stays on that disk.
    const target = realpathSync(file);
    await writeAtomically(target, target + DRAFT_SUFFIX, (draft) => writeCompactCopy(file, draft));
    return { bytesBefore, bytesAfter: statSync(file).size };
  } catch (cause) {
    throw storageFailure(`compact ${directory}`, cause);
  } finally {
    // A backup has neither this file nor reserved ids. With only this file, its id counter would skip ahead.
    if (unlock !== undefined && !hadWriter) rmSync(join(directory, LOCK_FILE), { force: true });
    unlock?.();
  }
}
