import { setTimeout } from 'node:timers/promises';
import { fail, HinterlandError } from '../../storage/base/errors.js';
import { newHead } from '../../storage/lmdb/format/head.js';
import { openFiles, type WorldFiles } from '../../storage/lmdb/world-files.js';
import { checkWorldOptions } from '../world/world-options.js';
import { checkOpenOptions, checkPath, type OpenOptions } from './options.js';
import { PersistentWorld } from './persistent-world.js';

const LOCK_RETRY_MS = 20;

async function retryWhileInUse(timeoutMs: number, open: () => Promise<WorldFiles>): Promise<WorldFiles> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    try {
      return await open();
    } catch (error) {
      const leftMs = deadline - performance.now();
      if (!(error instanceof HinterlandError && error.code === 'WORLD_IN_USE' && leftMs > 0)) throw error;
      await setTimeout(Math.min(leftMs, LOCK_RETRY_MS));
    }
  }
}

/** Opens the world that is saved in a directory, or creates it. */
export async function openWorld(path: string, options: OpenOptions = {}): Promise<PersistentWorld> {
  checkPath(path, 'openWorld');
  const settings = checkOpenOptions(options);
  const { cellSize, firstId } = checkWorldOptions(settings.world);
  const headIfNew = settings.create ? newHead(cellSize, firstId) : undefined;
  const files = await retryWhileInUse(settings.lockTimeout, () => openFiles(path, settings.readOnly, headIfNew));
  let world: PersistentWorld | undefined;
  try {
    if (options.cellSize !== undefined && cellSize !== files.head.cellSize)
      fail('INVALID_OPTION', `${files.directory} was created with cellSize ${files.head.cellSize}, not ${cellSize}`);
    world = new PersistentWorld(files, settings);
    // The id counter has jumped ahead. Saving that now keeps a second loss of the file from reissuing the same ids.
    if (files.reservation?.wasLost) await world.checkpoint();
    return world;
  } catch (error) {
    await (world?.close({ save: false }) ?? files.close());
    throw error;
  }
}
