// File writes that are either complete or absent after a crash.

import { closeSync, existsSync, fsyncSync, openSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { fail } from '../../base/errors.js';
import { attempt, storageFailure } from './failures.js';
import { readerTableOf } from './reader-table.js';

export function fsyncPath(path: string): void {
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

/** Calls `write` to create an lmdb file at the path `draft`, and then renames it to `file`. */
export async function writeAtomically(
  file: string,
  draft: string,
  write: (draft: string) => Promise<void>,
): Promise<void> {
  if (drafts.has(draft)) fail('WORLD_IN_USE', `${file} is being written already`);
  drafts.add(draft);
  const removeDraft = (): void => {
    for (const path of [draft, readerTableOf(draft)]) if (existsSync(path)) rmSync(path);
  };
  try {
    removeDraft();
    await write(draft);
    renameSync(draft, file);
    fsyncPath(dirname(file));
  } catch (cause) {
    throw storageFailure(`write ${file}`, cause);
  } finally {
    drafts.delete(draft);
    attempt(`remove ${draft}`, removeDraft);
  }
}
