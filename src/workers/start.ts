import { availableParallelism } from 'node:os';
import { pathToFileURL } from 'node:url';
import { checkOptions, show } from '../../storage/base/checks.js';
import { fail } from '../../storage/base/errors.js';
import { checkOption } from '../../storage/base/option-checks.js';
import { World } from '../world/world.js';
import type { TaskSetup } from './shared-world.js';
import { Thread } from './thread.js';
import { loadThreadEntry } from './thread-entry.js';
import { type AnyTasks, Workers } from './workers.js';

/** The options of `startWorkers`. */
export interface WorkerOptions {
  /** By default one for each core. */
  readonly threads?: number;
  /** The URL or path of a module whose default export is a `TaskSetup`. Observers need none. */
  readonly tasks?: URL | string;
}

const MAX_THREADS = 256;

function urlOf(tasks: unknown): string | undefined {
  if (tasks === undefined || tasks instanceof URL) return tasks?.href;
  if (typeof tasks !== 'string') fail('INVALID_OPTION', `tasks must be a URL or a path, got ${show(tasks)}`);
  return tasks.startsWith('file:') ? tasks : pathToFileURL(tasks).href;
}

/** Starts threads on a world's memory. `typeof setUp` as the type argument gives `run` the names and types of the tasks. */
export async function startWorkers<Setup extends TaskSetup = () => AnyTasks>(
  world: World,
  options: WorkerOptions = {},
): Promise<Workers<Awaited<ReturnType<Setup>>>> {
  const entry = await loadThreadEntry();
  if (!(world instanceof World)) fail('INVALID_OPTION', `startWorkers needs a World, got ${show(world)}`);
  world.store.eviction?.checkOpen();
  world.store.clock.read();
  checkOptions(options, ['threads', 'tasks'], 'startWorkers');
  const { threads: count = Math.min(availableParallelism(), MAX_THREADS) } = options;
  const isValid = Number.isInteger(count) && count >= 1 && count <= MAX_THREADS;
  checkOption('threads', count, isValid, `a whole number from 1 to ${MAX_THREADS}`);

  const { memory, cellSize, maxBytes } = world.store.arena;
  const common = { memory, cellSize, maxBytes, threads: count, tasks: urlOf(options.tasks) };
  const threads: Thread[] = [];
  const workers = new Workers<Awaited<ReturnType<Setup>>>(world, threads);
  try {
    while (threads.length < count)
      threads.push(new Thread(world.store, world.sharing.land, { ...common, thread: threads.length }, entry));
    await Promise.all(threads.map(({ ready }) => ready));
  } catch (error) {
    await Promise.allSettled([workers.close(), ...threads.map(({ ready }) => ready)]);
    throw error;
  }
  return workers;
}
