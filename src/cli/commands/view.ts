import { basename, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startServer } from '../../viewer/server.js';
import { type OutputOptions, report } from '../terminal/output.js';
import { openWorld } from '../world/worlds.js';

const REFRESH_MS = 1000;

/** Runs until it is interrupted, and follows the checkpoints of a live server. */
export async function view(path: string, options: OutputOptions & { readonly port?: number }): Promise<void> {
  let world = await openWorld(path, { readOnly: true });
  const { url } = await startServer(() => world, basename(resolve(path)), options.port ?? 0);
  report(options, { url }, [`The map of ${path} is at ${url}`, 'Press Ctrl-C to stop.']);
  for (;;) {
    await sleep(REFRESH_MS);
    try {
      world.refresh();
    } catch {
      // `import` and `compact` replace the world's file. If the cause is something else, opening reports it.
      await world.close();
      world = await openWorld(path, { readOnly: true });
    }
  }
}
