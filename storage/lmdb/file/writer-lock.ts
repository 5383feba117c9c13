// What keeps a second writer out: a lock on a file, which dies with its process.

import { closeSync, constants, openSync } from 'node:fs';
import { join } from 'node:path';
import { fail } from '../../errors.js';
import { importOptional } from './failures.js';

export const LOCK_FILE = 'writer.lock';
const READ_WRITE_CREATE = constants.O_RDWR | constants.O_CREAT;

/** Returns the descriptor that holds the lock. */
export async function lockForWriting(directory: string): Promise<number> {
  const { tryLock } = await importOptional('fs-native-extensions', () => import('fs-native-extensions'));
  const descriptor = openSync(join(directory, LOCK_FILE), READ_WRITE_CREATE);
  try {
    if (!tryLock(descriptor)) fail('WORLD_IN_USE', `${directory} is already open for writing; use readOnly to read it`);
    return descriptor;
  } catch (error) {
    closeSync(descriptor);
    throw error;
  }
}
