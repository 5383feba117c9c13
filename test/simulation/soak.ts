// The simulation for as long as you like: npm run soak -- --operations 1e7 [--minutes 60] [--seed 0]
//
// An operation is one step of the simulation: one draw from its list, such as a move, a query, a poll, a packet, a
// restore or a checkpoint. A bulk write is one operation, and the calls that only check an answer are none.
// The same worlds last the whole run, a lap each in turn. A lap ends by despawning everything, one entity at a time,
// so that memory is always measured at the same population.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { openWorld, type PersistentWorld } from 'hinterland/lmdb';
import prettyBytes from 'pretty-bytes';
import { flush } from './operations/commands.js';
import { despawn } from './operations/writes.js';
import { persistentRun } from './persistent.js';
import { startSimulation } from './run.js';
import { SCENES } from './scenes.js';
import type { Simulation } from './simulation.js';

const LAP_OPERATIONS = 1000;
const PERSISTENT_WORLDS = 3;
const REMEMBERED_DEAD = 200;
/** The rounds that set the level which later ones must keep. */
const SETTLING_ROUNDS = 2;
/**
 * An emptied world keeps spare headers and lists sized for its busiest moment, which takes dozens of laps to come.
 * The JS figure counts the oracles' snapshots and views too, which come and go. A leak passes either limit in time.
 */
const MOST_GROWTH = { worlds: 2, js: 1.5 };

function readOptions() {
  const { values } = parseArgs({
    options: { operations: { type: 'string' }, minutes: { type: 'string' }, seed: { type: 'string' } },
  });
  const { operations = 1e5, minutes = Infinity, seed = 0 } = values;
  const options = { operations: Number(operations), minutes: Number(minutes), seed: Number(seed) };
  assert.ok(options.operations > 0 && options.minutes > 0, '--operations and --minutes take positive numbers');
  assert.ok(Number.isInteger(options.seed) && options.seed >= 0, '--seed takes a whole number');
  return options;
}

async function startWorlds(firstSeed: number, directory: string) {
  const runs = [];
  for (let index = 0; index < SCENES.length; index++) runs.push(await startSimulation({ seed: firstSeed + index }));
  for (let index = 0; index < PERSISTENT_WORLDS; index++) {
    // Steps of seven vary both the scene and the memory budget.
    const seed = firstSeed + SCENES.length + index * 7;
    const path = join(directory, String(seed));
    runs.push(
      await startSimulation(
        persistentRun(seed, (options) => openWorld(path, { ...options, checkpointInterval: Infinity })),
      ),
    );
  }
  return runs;
}

async function empty(simulation: Simulation): Promise<void> {
  flush(simulation);
  for (const entity of [...simulation.oracle.entities.values()]) despawn(simulation, entity);
  simulation.deadIds = simulation.deadIds.slice(-REMEMBERED_DEAD);
  simulation.notes = [];
  await (simulation.world as Partial<PersistentWorld>).checkpoint?.();
  simulation.world.tick();
  simulation.world.validate();
}

async function measureMemory(simulations: Simulation[]) {
  await setImmediate();
  assert.ok(globalThis.gc, 'run this with --expose-gc');
  globalThis.gc();
  const { heapUsed, rss } = process.memoryUsage();
  return { worlds: simulations.reduce((sum, { world }) => sum + world.stats().usedBytes, 0), js: heapUsed, rss };
}

async function soak({ operations, minutes, seed }: ReturnType<typeof readOptions>, directory: string): Promise<void> {
  const runs = await startWorlds(seed, directory);
  const simulations = runs.map(({ simulation }) => simulation);
  const level = { worlds: 0, js: 0 };
  const seconds = () => performance.now() / 1000;
  let done = 0;
  let round = 0;
  while (done < operations && seconds() < minutes * 60) {
    for (const { simulation, play } of runs) {
      const steps = Math.min(LAP_OPERATIONS, operations - done);
      if (steps === 0) break;
      await play(steps);
      await empty(simulation);
      done += steps;
    }
    const memory = await measureMemory(simulations);
    const writes = simulations.reduce((sum, { entityWrites }) => sum + entityWrites, 0);
    console.log(
      `round ${++round}: ${done} operations (${Math.round(done / seconds())} a second), ${writes} entity writes; ` +
        `emptied worlds ${prettyBytes(memory.worlds)}, JS heap ${prettyBytes(memory.js)}, process ${prettyBytes(memory.rss)}`,
    );
    for (const part of ['worlds', 'js'] as const) {
      if (round <= SETTLING_ROUNDS) level[part] = Math.max(level[part], memory[part]);
      assert.ok(
        memory[part] <= level[part] * MOST_GROWTH[part],
        `${part} grew from ${level[part]} to ${memory[part]} bytes`,
      );
    }
  }
  for (const { world } of simulations) await (world as Partial<PersistentWorld>).close?.();
  const { user, system } = process.cpuUsage();
  console.log(
    `${done} operations agreed with the oracle, in ${Math.round((user + system) / 1e6)} s of processor time.`,
  );
  console.log(round > SETTLING_ROUNDS ? 'Memory stayed within its limits.' : 'That was too few to judge memory.');
}

const directory = mkdtempSync(join(tmpdir(), 'hinterland-soak-'));
process.on('exit', () => rmSync(directory, { recursive: true, force: true }));
await soak(readOptions(), directory);
