// What each of the game's programs needs: settings, a clock, a way to stop, and errors that a person can read.

import { join } from 'node:path';
import { settingOr } from '../common/listen.js';
import { TICK_MS } from '../common/rules.js';

export const NPC_COUNT = settingOr('NPCS', 100_000, 1_000_000);

/** Where a world is saved. The DATA variable picks another folder. */
export const pathOf = (name: string): string => join(process.env.DATA || 'meadow-data', name);

/** Calls `tick` 20 times a second, without the drift of `setInterval`. Returns a function that stops it. */
export function everyTick(tick: () => void): () => void {
  let dueAt = performance.now();
  let timer = setTimeout(function run() {
    dueAt = Math.max(dueAt + TICK_MS, performance.now());
    timer = setTimeout(run, dueAt - performance.now());
    tick();
  });
  return () => clearTimeout(timer);
}

/** Runs `stop` once, at Ctrl-C or a request to end. */
export function onStop(stop: () => Promise<unknown>): void {
  void Promise.race(['SIGINT', 'SIGTERM', 'disconnect'].map((name) => new Promise((end) => process.on(name, end))))
    .then(stop)
    .then(() => process.exit());
}

/** Ends a program that could not start, with one line. */
export function giveUp(error: Error & { code?: string; port?: number }): never {
  const isBusy = error.code === 'EADDRINUSE';
  console.error(
    isBusy ? `Port ${error.port} is in use. Stop what is using it, or set PORT to another.` : error.message,
  );
  process.exit(1);
}
