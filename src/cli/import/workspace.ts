// A hidden directory inside the world's, where an import keeps its rows and builds what will replace the world.
// All of a world's data is in one file, so moving that file into place is one atomic step.

import {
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

const PREFIX = '.import-';

/** Whether there is nothing at this path but, at most, a directory with the leftovers of imports that were killed. */
export function isVacant(path: string): boolean {
  const found = statSync(path, { throwIfNoEntry: false });
  if (found?.isFile())
    throw new HinterlandError('NOT_A_WORLD', `${path} is a file; a world is a directory, and comes first`);
  return found === undefined || readdirSync(path).every((name) => name.startsWith(PREFIX));
}

export class Workspace {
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

  /** Both worlds must be closed. The small lock files go first, since they must never outlive the data they guard. */
  replaceWorld(): void {
    const sizeOf = (name: string): number => statSync(join(this.stagedWorldPath, name)).size;
    for (const name of readdirSync(this.stagedWorldPath).sort((a, b) => sizeOf(a) - sizeOf(b))) {
      renameSync(join(this.stagedWorldPath, name), join(this.worldPath, name));
    }
    if (process.platform === 'win32') return;
    const directory = openSync(this.worldPath, 'r');
    fsyncSync(directory);
    closeSync(directory);
  }

  /** Removes the workspace, and the directories that were made for a world that never came. */
  remove(): void {
    rmSync(this.path, { recursive: true, force: true });
    for (let path = this.worldPath; this.created !== undefined && path.startsWith(this.created); path = dirname(path)) {
      if (readdirSync(path).length === 0) rmdirSync(path);
    }
  }
}
