import { HinterlandError, type World } from 'hinterland';
import { startWorkers } from 'hinterland/workers';
import { expect, onTestFinished, vi } from 'vitest';
import { createFixture, type WorldOptions } from '../support/fixture.js';

export const TASKS = new URL('./tasks.js', import.meta.url);

/** Workers that are closed when the test ends. */
export async function workersFor(world: World, threads = 2) {
  const workers = await startWorkers(world, { threads, tasks: TASKS });
  onTestFinished(() => workers.close());
  return workers;
}

export async function setUp(threads = 2, options: WorldOptions = {}) {
  const fixture = createFixture('circle', 'f64', options);
  const { world } = fixture;
  const workers = await workersFor(world, threads);
  const runOnFirst = (name: string, ...args: unknown[]) => world.share(() => workers.runOn(0, name, ...args));
  return { ...fixture, workers, runOnFirst };
}

/** The test sets the first flag, and a task the second. */
export function createFlags() {
  const flags = new Int32Array(new SharedArrayBuffer(8));
  return {
    flags,
    release: () => Atomics.store(flags, 0, 1) && Atomics.notify(flags, 0),
    reached: () => vi.waitUntil(() => Atomics.load(flags, 1) === 1, { timeout: 60_000, interval: 5 }),
  };
}

export async function expectRejection(promise: Promise<unknown>, code: string, mention = ''): Promise<HinterlandError> {
  const error = await promise.then(
    () => expect.unreachable('the promise was not rejected'),
    (reason) => reason,
  );
  expect(error).toBeInstanceOf(HinterlandError);
  expect([error.code, error.message]).toEqual([code, expect.stringContaining(mention)]);
  return error;
}
