// File locks keep a second writer out. The system releases them when their process ends.

import { closeSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { fail } from '../../base/errors.js';
import { importOptional } from './failures.js';

export const LOCK_FILE = 'writer.lock';
/** On Windows a lock keeps everyone else from reading the file, lmdb included. */
export const CAN_LOCK_DATA_FILE = process.platform !== 'win32';

/** Returns the descriptor that holds the lock. `'a+'` creates a missing file, and `'r+'` does not. */
export async function lockForWriting(file: string, flags: 'a+' | 'r+'): Promise<number> {
  const { tryLock } = await importOptional('fs-native-extensions', () => import('fs-native-extensions'));
  const descriptor = openSync(file, flags);
  try {
    if (!tryLock(descriptor))
      fail('WORLD_IN_USE', `${dirname(file)} is already open for writing; use readOnly to read it`);
    return descriptor;
  } catch (error) {
    closeSync(descriptor);
    throw error;
  }
}
