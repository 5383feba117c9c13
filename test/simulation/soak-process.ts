// One process of the soak. The same worlds last its whole run, a lap each in turn, and each lap ends with an empty world.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { openWorld, type PersistentWorld } from 'hinterland/lmdb';
import { startWorkers } from 'hinterland/workers';
import prettyBytes from 'pretty-bytes';
import { times } from '../support/lists.js';
import { Past } from '../support/past.js';
import { empty, idleBytes } from './memory.js';
import { dismissWatchers } from './operations/observers.js';
import { forgetIssuedIds } from './operations/placeless.js';
import { dismissPlayers } from './operations/replicas.js';
import { forgetSnapshots } from './operations/rollback.js';
import { persistentRun } from './persistent.js';
import { startSimulation } from './run.js';
import { SCENES } from './scenes.js';
import type { Simulation } from './simulation.js';
import { threadedRun } from './threaded.js';

export type Plan = Record<'operations' | 'minutes' | 'seed', number> & { only: number | undefined };
export type Report = Record<'operations' | 'entityWrites' | 'cpuSeconds', number>;

const LAP_OPERATIONS = 1000;
const PERSISTENT_WORLDS = 3;
const THREADED_WORLDS = 2;
const ROUNDS_A_MEASUREMENT = 10;
/** Over the first measurement. The heap holds compiled code too, which comes and goes. */
const MOST_HEAP_GROWTH = 1.25;
/** A persistent world recycles the headers of clusters in batches, so up to 256 may be waiting. */
const WAITING_HEADER_BYTES = 256 * 128;
const TASKS = new URL('../workers/tasks.js', import.meta.url);

async function startWorlds({ seed: firstSeed, only }: Plan, directory: string) {
  // Steps of seven vary both the scene and the memory budget.
  const persistentSeed = (index: number) => firstSeed + SCENES.length + index * 7;
  // Reopening would hide a leak, so one world stays open.
  const persistent = (seed: number, reopens: boolean) => {
    const path = join(directory, String(seed));
    const run = persistentRun(seed, (options) => openWorld(path, { ...options, checkpointInterval: Infinity }));
    return { ...run, extraOperations: run.extraOperations?.filter(({ name }) => reopens || name !== 'reopen') };
  };
  const threaded = (seed: number) => threadedRun(seed, (world) => startWorkers(world, { threads: 2, tasks: TASKS }));
  const runs = [
    ...times(SCENES.length, (index) => ({ seed: firstSeed + index })),
    ...times(PERSISTENT_WORLDS, (index) => persistent(persistentSeed(index), index > 0)),
    ...times(THREADED_WORLDS, (index) => threaded(persistentSeed(PERSISTENT_WORLDS) + index * 3)),
  ];
  const chosen = runs.filter(({ seed }) => only === undefined || seed === only);
  assert.ok(chosen.length > 0, `--only must be one of ${runs.map(({ seed }) => seed).join(', ')}`);
  return Promise.all(chosen.map(startSimulation));
}

/** Returns a function that fails if memory has grown, and otherwise describes it. */
async function watchMemory(simulations: Simulation[]): Promise<() => Promise<string>> {
  const before = await Promise.all(simulations.map(idleBytes));
  let firstHeap: number | undefined;
  return async () => {
    for (const [index, simulation] of simulations.entries()) {
      // What these hold comes and goes, and would blur both figures.
      for (const letGo of [forgetSnapshots, dismissWatchers, dismissPlayers, forgetIssuedIds]) letGo(simulation);
      simulation.oracle.past = new Past();
      const gained = (await idleBytes(simulation)) - before[index];
      const allowed = 'checkpoint' in simulation.world ? WAITING_HEADER_BYTES : 0;
      assert.ok(gained <= allowed, `world ${index}, ${simulation.scene.name}, has gained ${gained} bytes`);
    }
    await setImmediate();
    (globalThis.gc as () => void)();
    const { heapUsed, heapTotal, arrayBuffers, rss } = process.memoryUsage();
    const arenas = simulations.reduce((sum, { world }) => sum + world.stats().reservedBytes, 0);
    firstHeap ??= heapUsed;
    assert.ok(heapUsed <= firstHeap * MOST_HEAP_GROWTH, `the JS heap grew from ${firstHeap} to ${heapUsed} bytes`);
    const figures = { 'JS heap': heapUsed, 'held by V8': heapTotal, buffers: arrayBuffers, arenas, process: rss };
    return Object.entries(figures)
      .map(([name, bytes]) => `${name} ${prettyBytes(bytes, { maximumFractionDigits: 2 })}`)
      .join(', ');
  };
}

async function soak(plan: Plan, directory: string): Promise<Report> {
  const { operations, minutes, seed } = plan;
  const runs = await startWorlds(plan, directory);
  const simulations = runs.map(({ simulation }) => simulation);
  const checkMemory = await watchMemory(simulations);
  let done = 0;
  const isOver = () => done >= operations || process.uptime() >= minutes * 60;
  do {
    for (let lap = 0; lap < runs.length * ROUNDS_A_MEASUREMENT && !isOver(); lap++) {
      const { simulation, play } = runs[lap % runs.length];
      const steps = Math.min(LAP_OPERATIONS, operations - done);
      await play(steps);
      await empty(simulation);
      done += steps;
    }
    console.log(`seed ${seed}: ${done} operations in ${Math.round(process.uptime())} s; ${await checkMemory()}`);
  } while (!isOver());
  for (const { world } of simulations) await (world as Partial<PersistentWorld>).close?.();
  const { user, system } = process.cpuUsage();
  const entityWrites = simulations.reduce((sum, simulation) => sum + simulation.entityWrites, 0);
  return { operations: done, entityWrites, cpuSeconds: (user + system) / 1e6 };
}

const directory = mkdtempSync(join(tmpdir(), 'hinterland-soak-'));
process.on('exit', () => rmSync(directory, { recursive: true, force: true }));
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
const [plan] = await once(process, 'message');
process.send?.(await soak(plan, directory));
