// A hidden directory inside the world's, where an import keeps its rows and builds what will replace the world.
// All of a world's data is in one file, so moving that file into place is one atomic step.

import {
  chmodSync,
  chownSync,
  closeSync,
  fsyncSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { HinterlandError } from '../../index.js';
import type { PersistentWorld } from '../../lmdb.js';

const PREFIX = '.import-';
/** These two are described in docs/disk-format.md. */
const DATA_FILE = 'world.mdb';
const READER_TABLE = 'world.mdb-lock';
const IS_WINDOWS = process.platform === 'win32';

function fsyncPath(path: string): void {
  const descriptor = openSync(path, 'r');
  fsyncSync(descriptor);
  closeSync(descriptor);
}

/** Call it only with the writer's lock. An import that was killed may have left a whole copy of the world. */
export function removeLeftovers(path: string): void {
  for (const name of readdirSync(path))
    if (name.startsWith(PREFIX)) rmSync(join(path, name), { recursive: true, force: true });
}

/** Whether the path is missing, or is a directory that holds only the leftovers of killed imports. */
export function isVacant(path: string): boolean {
  const found = statSync(path, { throwIfNoEntry: false });
  if (found?.isFile())
    throw new HinterlandError('NOT_A_WORLD', `${path} is a file; a world is a directory, and comes first`);
  return found === undefined || readdirSync(path).every((name) => name.startsWith(PREFIX));
}

export class StagingDirectory {
  readonly rowsPath: string;
  readonly metaPath: string;
  readonly stagedWorldPath: string;
  private readonly path: string;
  private readonly worldPath: string;
  /** The outermost directory that had to be made for the world. */
  private readonly created: string | undefined;

  constructor(worldPath: string) {
    this.worldPath = resolve(worldPath);
    this.created = mkdirSync(this.worldPath, { recursive: true });
    this.path = mkdtempSync(join(this.worldPath, PREFIX));
    this.rowsPath = join(this.path, 'rows');
    this.metaPath = join(this.path, 'meta');
    this.stagedWorldPath = join(this.path, 'world');
  }

  /**
   * Puts the staged world, which must be closed, in place of `writer`, and closes that. `writer` keeps its lock until
   * the rename is done, because a server that opened the old file in between would lose its writes.
   */
  async replaceWorld(writer: PersistentWorld): Promise<void> {
    const [staged, target] = [this.stagedWorldPath, this.worldPath].map((directory) => join(directory, DATA_FILE));
    // The server must still be able to write the file after root has imported, and a private file must stay private.
    const { uid, gid, mode } = statSync(target);
    chownSync(staged, uid, gid);
    chmodSync(staged, mode);
    // Windows does not replace a file that any process has open, which also protects a server that gets in first.
    if (IS_WINDOWS) await writer.close({ save: false });
    // The table of readers counts the commits of the old file.
    rmSync(join(this.worldPath, READER_TABLE), { force: true });
    renameSync(staged, target);
    if (!IS_WINDOWS) fsyncPath(this.worldPath);
    await writer.close({ save: false });
  }

  /** Removes this directory, and any that were created for the world and are still empty. */
  remove(): void {
    rmSync(this.path, { recursive: true, force: true });
    for (let path = this.worldPath; this.created !== undefined && path.startsWith(this.created); path = dirname(path)) {
      if (readdirSync(path).length === 0) rmdirSync(path);
    }
  }
}
