// One seed decides the scene, the repair budget and every step, so a seed replays any failure.
// To cover a new feature, add a file to operations/ and list it in FEATURES, or pass it in `extraOperations`.

import { inspect } from 'node:util';
import { World } from 'hinterland';
import { times } from '../support/lists.js';
import type { Random } from '../support/random.js';
import { audit, auditOperations } from './operations/audit.js';
import { bulkOperations, populate } from './operations/bulk-writes.js';
import { clusterOperations } from './operations/clusters.js';
import { commandOperations } from './operations/commands.js';
import { drainOperations } from './operations/drains.js';
import { historyOperations } from './operations/history.js';
import { lookupOperations } from './operations/lookups.js';
import { metaOperations } from './operations/meta.js';
import { observerOperations } from './operations/observers.js';
import { pairOperations } from './operations/pairs.js';
import { placelessOperations } from './operations/placeless.js';
import { replicaOperations } from './operations/replicas.js';
import { rollbackOperations } from './operations/rollback.js';
import { spaceOperations } from './operations/spaces.js';
import { transactionOperations } from './operations/transactions.js';
import { updateOperations } from './operations/updates.js';
import { walkOperations } from './operations/walks.js';
import { writeOperations } from './operations/writes.js';
import { FIRST_SWARM_SEED, isSwarm, REPAIR_BUDGETS, SCENES, type Scene } from './scenes.js';
import { type Operation, Simulation } from './simulation.js';

const FEATURES: Operation[][] = [
  bulkOperations,
  spaceOperations,
  updateOperations,
  commandOperations,
  metaOperations,
  lookupOperations,
  placelessOperations,
  drainOperations,
  clusterOperations,
  walkOperations,
  pairOperations,
  observerOperations,
  replicaOperations,
  rollbackOperations,
  historyOperations,
  transactionOperations,
  auditOperations,
];
const OPERATIONS = [...writeOperations, ...FEATURES.flat()];
const FEATURES_A_SWARM = 3;

const ONE_LINE = { depth: 4, compact: true, breakLength: Infinity, maxArrayLength: 12, maxStringLength: 20 };

export interface RunOptions {
  seed: number;
  steps: number;
  /** In place of the one that the seed picks. */
  scene?: Scene;
  createWorld?(options: { cellSize: number; repair?: number | 'adaptive' }): World | Promise<World>;
  /** Runs once, before the first step. */
  prepare?(simulation: Simulation): void | Promise<void>;
  extraOperations?: Operation[];
}

export function sceneOf(seed: number, scenes = SCENES): Scene {
  const scene = scenes[seed % scenes.length];
  return isSwarm(seed) ? { ...scene, name: `a swarm run in ${scene.name}`, population: 2 + (seed % 13) } : scene;
}

/**
 * SIM_SEED replays one seed, SIM_RUNS and SIM_STEPS run more or longer, SIM_FIRST_SEED starts elsewhere.
 * A run also heeds SIM_AUDIT=1, to audit after every step, and SIM_SKIP, a pattern of operation names to leave out.
 */
export function plannedRuns(defaults: {
  runs: number;
  steps: number;
  swarms?: number;
}): { seed: number; steps: number }[] {
  const { SIM_SEED, SIM_FIRST_SEED = 0, SIM_RUNS = defaults.runs, SIM_STEPS = defaults.steps } = process.env;
  const steps = Number(SIM_STEPS);
  if (SIM_SEED) return [{ seed: Number(SIM_SEED), steps }];
  const from = (first: number, count: number) => times(count, (run) => ({ seed: first + run, steps }));
  return [...from(Number(SIM_FIRST_SEED), Number(SIM_RUNS)), ...from(FIRST_SWARM_SEED, defaults.swarms ?? 0)];
}

/** A few features, with single writes and ticks. New ids are rare, so that the same entities are written again and again. */
function drawSwarmWeights(random: Random, extraOperations: Operation[]): Map<string, number> {
  const chosen = [...random.shuffled(FEATURES, FEATURES_A_SWARM).flat(), ...writeOperations, ...extraOperations];
  const weights = new Map(OPERATIONS.map(({ name }) => [name, 0]));
  for (const { name } of chosen) weights.set(name, random.pick(/^spawn/.test(name) ? [0.1] : [0.1, 1, 1, 4]));
  return weights.set('tick', random.pick([0.3, 1, 3]));
}

/** An empty world beside its oracle, and a function that plays it for some steps: a spawn first, an audit last. */
export async function startSimulation(options: Omit<RunOptions, 'steps'>) {
  const {
    seed,
    scene = sceneOf(seed),
    createWorld = (settings) => new World(settings),
    extraOperations = [],
  } = options;
  const { SIM_AUDIT, SIM_SKIP } = process.env;
  const operations = [...OPERATIONS, ...extraOperations].filter(({ name }) => !SIM_SKIP || !name.match(SIM_SKIP));
  const repair = REPAIR_BUDGETS[seed % REPAIR_BUDGETS.length];
  const simulation = new Simulation(seed, scene, await createWorld({ cellSize: scene.cellSize, repair }));
  if (isSwarm(seed)) simulation.swarmWeights = drawSwarmWeights(simulation.random, extraOperations);
  await options.prepare?.(simulation);

  async function play(steps: number): Promise<void> {
    for (let step = 0; step <= steps; step++) {
      const operation = step === 0 ? populate : step === steps ? audit : simulation.draw(operations);
      simulation.notes = [];
      try {
        await operation.run(simulation);
        if (SIM_AUDIT) await audit.run(simulation);
      } catch (cause) {
        const inputs = simulation.notes
          .slice(-3)
          .map((note) => `\n  ${inspect(note, ONE_LINE)}`)
          .join('');
        const where = `SIM_SEED=${seed} failed at step ${step} of ${steps}, "${operation.name}"`;
        throw new Error(`${where} (${scene.name}, repair ${repair}): ${cause}\nLast inputs:${inputs}`, { cause });
      }
    }
  }
  return { simulation, play };
}

/** Resolves to the finished simulation, whose world the caller may close. */
export async function runSimulation(options: RunOptions): Promise<Simulation> {
  const { simulation, play } = await startSimulation(options);
  await play(options.steps);
  return simulation;
}
