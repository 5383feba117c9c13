// Copies a world's last commit to another directory. The copy gets its name only once all of it has been checked.

import { existsSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { fail, HinterlandError } from '../errors.js';
import { Database, importLmdb } from './file/database.js';
import { writeAtomically } from './file/durable.js';
import { attempt } from './file/failures.js';
import { GuardedTree } from './file/guarded-tree.js';
import { Records } from './file/records.js';
import { readHead } from './format/head.js';
import { verifyRecords } from './format/verify.js';
import type { SavedWorld } from './saved-world.js';
import { DATA_FILE, PARTIAL_SUFFIX } from './world-files.js';

/** The game goes on meanwhile, so the check holds the thread for only about this long at a time. */
const SLICE_MS = 2;

/** Waits for `checkpoint`, which saves the writes that the backup must include. */
export async function backUp(saved: SavedWorld, path: string, checkpoint: Promise<void>): Promise<void> {
  await checkpoint;
  const source = saved.records.tree.database;
  const directory = resolve(path);
  const file = join(directory, DATA_FILE);
  if (existsSync(file)) fail('INVALID_OPTION', `${directory} already holds a world; back up to a new directory`);
  attempt(`create ${directory}`, () => mkdirSync(directory, { recursive: true }));
  return writeAtomically(file, file + PARTIAL_SUFFIX, async (draft) => {
    await source.copyTo(draft);
    try {
      await verifyCopy(draft);
    } catch (cause) {
      if (!(cause instanceof HinterlandError && ['CORRUPT', 'NOT_A_WORLD'].includes(cause.code))) throw cause;
      const message = `no backup was made, since the copy of ${source.file} is damaged: ${cause.message}`;
      throw new HinterlandError('CORRUPT', message, { cause });
    }
  });
}

async function verifyCopy(file: string): Promise<void> {
  const records = new Records(await GuardedTree.open(Database.open(await importLmdb(), file, true), true));
  try {
    let pausedAt = performance.now();
    for (const _ of verifyRecords(records, readHead(records))) {
      if (performance.now() - pausedAt < SLICE_MS) continue;
      await setImmediate();
      pausedAt = performance.now();
    }
  } finally {
    await records.close();
  }
}
