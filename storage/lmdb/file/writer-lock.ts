// File locks keep a second writer out. A lock belongs to its descriptor, so it also holds against other threads, and
// the system releases it when its process ends.

import { closeSync, constants, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { fail } from '../../base/errors.js';
import { codeOf, importOptional } from './failures.js';

export const LOCK_FILE = 'writer.lock';
/** On Windows a lock keeps everyone else from reading the file, lmdb included. */
export const CAN_LOCK_DATA_FILE = process.platform !== 'win32';

/** Linux's values. Node has no call for this lock, so it is taken through the C library. */
const F_OFD_SETLK = 37;
const F_WRLCK = 1;
/** Other systems lock a file as they open it. Node passes this flag on, and has no name for it. */
const O_EXLOCK = process.platform === 'win32' ? 0x10000000 : 0x20 | constants.O_NONBLOCK;

/** Opens and locks a file, or returns nothing if it is locked already. */
type TryLock = (file: string, flags: number) => number | undefined;

async function loadLinuxLock(): Promise<TryLock> {
  const { default: koffi } = await importOptional<typeof import('koffi')>('koffi');
  const fcntl = koffi.load(null).func('int fcntl(int descriptor, int command, ...)');
  return (file, flags) => {
    const descriptor = openSync(file, flags);
    // A `struct flock` starts with its type. The zeros after that mean the whole file.
    if (fcntl(descriptor, F_OFD_SETLK, 'void *', new Int16Array(16).fill(F_WRLCK, 0, 1)) === 0) return descriptor;
    const errno = koffi.errno();
    closeSync(descriptor);
    const isHeld = errno === koffi.os.errno.EAGAIN || errno === koffi.os.errno.EACCES;
    return isHeld ? undefined : fail('STORAGE_FAILED', `could not lock ${file}: system error ${errno}`);
  };
}

const lockByOpening: TryLock = (file, flags) => {
  try {
    return openSync(file, flags | O_EXLOCK);
  } catch (error) {
    if (codeOf(error) === 'EAGAIN' || codeOf(error) === 'EBUSY') return undefined;
    throw error;
  }
};

let loading: Promise<TryLock> | undefined;

/** Returns the descriptor that holds the lock. `'a+'` creates a missing file, and `'r+'` does not. */
export async function lockForWriting(file: string, mode: 'a+' | 'r+'): Promise<number> {
  loading ??= process.platform === 'linux' ? loadLinuxLock() : Promise.resolve(lockByOpening);
  const tryLock = await loading;
  const descriptor =
    tryLock(file, constants.O_RDWR | (mode === 'a+' ? constants.O_CREAT : 0)) ??
    fail('WORLD_IN_USE', `${dirname(file)} is already open for writing; use readOnly to read it`);
  // A runtime or file system that ignores locks would let two writers overwrite each other.
  const second = tryLock(file, constants.O_RDWR);
  if (second === undefined) return descriptor;
  for (const opened of [descriptor, second]) closeSync(opened);
  return fail('UNSUPPORTED', `${file} cannot be locked on this runtime or file system, so the world cannot be written`);
}
