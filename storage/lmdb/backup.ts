// Copies a world to another directory. The copy gets its name only once all of it has been checked.

import { Buffer } from 'node:buffer';
import { existsSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fail } from '../base/errors.js';
import { copyWorld } from './copy.js';
import type { Write } from './file/database.js';
import { writeAtomically } from './file/durable.js';
import { attempt } from './file/failures.js';
import type { FilePages } from './file/file-pages.js';
import type { CommitFailureListener, GuardedTree } from './file/guarded-tree.js';
import type { SavedWorld } from './saved-world.js';
import { DATA_FILE, PARTIAL_SUFFIX } from './world-files.js';

/** The writes of a commit that failed, and the pages of the file at that moment. */
interface FailedCommit {
  readonly writes: readonly Write[];
  readonly pages: FilePages;
}

/**
 * Waits for a checkpoint. If its commit fails, as on a full disk, this returns what it would have saved.
 * The world reports that failure in the usual way. Any other failure is thrown.
 */
async function awaitCheckpoint(tree: GuardedTree, checkpoint: Promise<void>): Promise<FailedCommit | undefined> {
  const failures = new Map<unknown, FailedCommit>();
  const listener: CommitFailureListener = (error, writes) => {
    const copies = writes.map((write) => ({ ...write, value: write.value && Buffer.from(write.value) }));
    failures.set(error, { writes: copies, pages: tree.database.readPages() });
  };
  tree.commitFailureListeners.add(listener);
  try {
    await checkpoint;
    return undefined;
  } catch (error) {
    if (!failures.has(error)) throw error;
    return failures.get(error);
  } finally {
    tree.commitFailureListeners.delete(listener);
  }
}

/** Waits for `checkpoint`, which has the writes that the backup must include. */
export async function backUp(saved: SavedWorld, path: string, checkpoint: Promise<void>): Promise<void> {
  const { tree } = saved.records;
  const failed = await awaitCheckpoint(tree, checkpoint);
  // If the pages are outdated, a later commit has saved those writes. With no `await` before the copy starts, no commit
  // can come between this check and the copy.
  const unsaved = failed === undefined || failed.pages.isOutdated ? [] : failed.writes;
  const directory = resolve(path);
  const file = join(directory, DATA_FILE);
  if (existsSync(file)) fail('INVALID_OPTION', `${directory} already holds a world; back up to a new directory`);
  attempt(`create ${directory}`, () => mkdirSync(directory, { recursive: true }));
  await writeAtomically(file, file + PARTIAL_SUFFIX, (draft) =>
    copyWorld(tree.database, draft, 'no backup was made', unsaved),
  );
}
