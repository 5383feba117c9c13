// Opens an lmdb file for a reader or for the writer. If the two conflict, the writer wins.
//
// lmdb keeps one native environment for each file in a process, shared by all threads. The first to open the file
// decides whether that environment can write.

import { Buffer } from 'node:buffer';
import { accessSync, constants as fileConstants, statSync } from 'node:fs';
import { constants } from 'node:os';
import type { NativeEnvironment } from 'lmdb';
import { fail } from '../../base/errors.js';
import { codeOf, importOptional, isPermissionError } from './failures.js';
import {
  createReaderTable,
  listOwnCommits,
  type Root,
  readerTableOf,
  refuseReader,
  removeReaderTable,
} from './reader-table.js';

export type Lmdb = typeof import('lmdb');

/** An open lmdb file. */
export interface Handle {
  readonly root: Root;
  close(): Promise<void>;
}

const MDB_NOSUBDIR = 0x4000;
const MDB_RDONLY = 0x20000;
const MDB_READERS_FULL = -30790;
/** The same as in `lmdb.open`. The map grows with the file. */
const FIRST_MAP_BYTES = 0x20000;

const OPTIONS = {
  noSubdir: true,
  encoding: 'binary',
  keyEncoding: 'binary',
  // With the defaults of these two, a full disk is an unhandled rejection and `close` hangs.
  overlappingSync: false,
  eventTurnBatching: false,
  // By default lmdb's thread starts on a large batch while it is still being queued. It reads the queue with no memory
  // barrier, so on arm64 it can see a write before that write's key, and then abort the process. The option is
  // undocumented, so package.json pins lmdb: before raising that, see that its write.js still honours it.
  batchStartThreshold: Infinity,
  // Each commit works through the free pages that lmdb keeps in memory, 75,000 by default. After a large checkpoint, that
  // made a commit of one record take 30 ms. It reads more from the file whenever it needs them.
  maxFreeSpaceToRetain: 2000,
} as const;

export function importLmdb(): Promise<Lmdb> {
  return importOptional<Lmdb>('lmdb');
}

export function openHandle(lmdb: Lmdb, file: string, readOnly: boolean): Handle {
  createReaderTable(file);
  const root = lmdb.open<Buffer, Buffer>({ path: file, readOnly, ...OPTIONS });
  return { root, close: () => root.close() };
}

function openEnvironment({ nativeAddon }: Lmdb, file: string, flags: number): NativeEnvironment {
  createReaderTable(file);
  const environment = new nativeAddon.Env();
  environment.open({ path: file, keyBytes: Buffer.alloc(1), mapSize: FIRST_MAP_BYTES }, MDB_NOSUBDIR | flags, 0);
  return environment;
}

/**
 * Why this process cannot get a slot in the table of readers, if it cannot. lmdb tells processes apart by their id,
 * which two containers may share. Its JavaScript would block for 10 s in that case, so this asks the addon.
 */
function findObstacle({ nativeAddon }: Lmdb, environment: NativeEnvironment): 'full' | 'same pid' | undefined {
  try {
    new nativeAddon.Txn(environment, MDB_RDONLY).abort();
    return undefined;
  } catch (error) {
    if (codeOf(error) === MDB_READERS_FULL) return 'full';
    if (codeOf(error) === constants.errno.EAGAIN) return 'same pid';
    throw error;
  }
}

function mayWrite(file: string): boolean {
  try {
    accessSync(file, fileConstants.W_OK);
    return true;
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || isPermissionError(error)) return false;
    throw error;
  }
}

function openReader(lmdb: Lmdb, file: string, flags: number): Handle {
  const environment = openEnvironment(lmdb, file, flags);
  try {
    const obstacle = findObstacle(lmdb, environment);
    if (obstacle === 'full') refuseReader(file);
    if (obstacle === 'same pid')
      fail(
        'WORLD_IN_USE',
        `${file} is open in another PID namespace, by a process that also has the id ${process.pid}; ` +
          'run this reader in the same PID namespace, or under another process id',
      );
    return openHandle(lmdb, file, true);
  } finally {
    environment.close();
  }
}

/**
 * lmdb neither shares nor closes the environment of a file that it may not write, and a second one would clear the
 * slots of the first. So each is opened once and kept, by the inodes of the file and its table.
 */
const unwritableFiles = new Map<string, Root>();

export function openForReading(lmdb: Lmdb, file: string): Handle {
  createReaderTable(file);
  const mayWriteTable = mayWrite(readerTableOf(file));
  // The environment is made writable where it can be, so that a writer in this process can share it later.
  if (mayWrite(file)) return openReader(lmdb, file, mayWriteTable ? 0 : MDB_RDONLY);
  const paths = mayWriteTable ? [file, readerTableOf(file)] : [file];
  const inodes = paths.map((path) => statSync(path, { bigint: true })).map(({ dev, ino }) => `${dev}/${ino}`);
  const root = unwritableFiles.get(inodes.join()) ?? openReader(lmdb, file, MDB_RDONLY).root;
  unwritableFiles.set(inodes.join(), root);
  return { root, close: async () => {} };
}

/** Undefined if this writer cannot use the existing table of readers. */
async function openWriter(lmdb: Lmdb, file: string, commit: number): Promise<Handle | undefined> {
  createReaderTable(file);
  if (!mayWrite(readerTableOf(file))) return undefined;
  const environment = openEnvironment(lmdb, file, 0);
  try {
    if (lmdb.nativeAddon.getEnvFlags(environment.address) & MDB_RDONLY) return undefined;
    if (findObstacle(lmdb, environment) !== undefined) return undefined;
  } finally {
    // This also frees the slots that a killed process with the same id has left.
    environment.close();
  }
  const handle = openHandle(lmdb, file, false);
  // A reader may have kept alive the table of a file that this one replaced. lmdb would then write on the wrong commit.
  if (Math.max(...listOwnCommits(handle.root)) === commit) return handle;
  await handle.close();
  return undefined;
}

/** For the holder of the writer's lock. `commit` is the file's latest. */
export async function openForWriting(lmdb: Lmdb, file: string, commit: number): Promise<Handle> {
  const handle = await openWriter(lmdb, file, commit);
  if (handle !== undefined) return handle;
  removeReaderTable(file);
  return (
    (await openWriter(lmdb, file, commit)) ??
    fail('WORLD_IN_USE', `${file} has a reader in this process that cannot use ${readerTableOf(file)}; close it first`)
  );
}
