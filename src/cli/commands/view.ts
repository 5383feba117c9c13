import { statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { PersistentWorld } from '../../lmdb.js';
import type { Subject } from '../../viewer/api.js';
import { startServer } from '../../viewer/server.js';
import { type OutputOptions, report } from '../terminal/output.js';
import { openWorld } from '../world/worlds.js';

const REFRESH_MS = 1000;

/** The last checkpoint at a path, also after the world's file or its whole directory has been replaced. */
class FollowedWorld {
  private world: PersistentWorld | undefined;
  /** Why there is no world. */
  private problem = 'it is being opened';
  private fileId = '';
  private savedAt = 0;
  private replacements = -1;

  constructor(private readonly path: string) {}

  get subject(): Subject {
    const { world, path, replacements } = this;
    if (world === undefined) throw new Error(`Waiting for the world: ${this.problem}. This picture is out of date.`);
    return { world, title: basename(resolve(path)), file: { ageMs: Date.now() - this.savedAt, replacements } };
  }

  async open(): Promise<void> {
    const { fileId, savedAt } = this.inspectFile();
    this.world = await openWorld(this.path, { readOnly: true });
    if (fileId !== this.fileId) this.replacements++;
    this.fileId = fileId;
    this.savedAt = savedAt;
  }

  async catchUp(): Promise<void> {
    if (this.refresh()) return;
    const old = this.world;
    this.world = undefined;
    try {
      await old?.close();
      await this.open();
    } catch (error) {
      this.problem = (error as Error).message;
    }
  }

  /** False if the world must be opened again. Opening reports the cause, if that fails too. */
  private refresh(): boolean {
    try {
      const { fileId, savedAt } = this.inspectFile();
      if (this.world === undefined || fileId !== this.fileId) return false;
      this.world.refresh();
      this.savedAt = savedAt;
      return true;
    } catch {
      return false;
    }
  }

  private inspectFile(): { fileId: string; savedAt: number } {
    const stats = statSync(join(this.path, 'world.mdb'), { throwIfNoEntry: false });
    return { fileId: `${stats?.dev} ${stats?.ino}`, savedAt: stats?.mtimeMs ?? 0 };
  }
}

/** Runs until it is interrupted, and follows the checkpoints of a live server. */
export async function view(path: string, options: OutputOptions & { readonly port?: number }): Promise<void> {
  const followed = new FollowedWorld(path);
  await followed.open();
  const { url } = await startServer(() => followed.subject, options.port ?? 0);
  report(options, { url }, [`The map of ${path} is at ${url}`, 'Press Ctrl-C to stop.']);
  for (;;) {
    await sleep(REFRESH_MS);
    await followed.catchUp();
  }
}
