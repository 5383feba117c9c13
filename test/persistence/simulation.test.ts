import assert from 'node:assert/strict';
import type { PersistentWorld } from 'hinterland/lmdb';
import { test } from 'vitest';
import { flush } from '../simulation/operations/commands.js';
import { plannedRuns, runSimulation, sceneOf } from '../simulation/run.js';
import type { Operation } from '../simulation/simulation.js';
import { open, temporaryDirectory } from './support.js';

const BUDGETS = [0, 20_000, 200_000];

for (const run of plannedRuns({ runs: 10, steps: 500 })) {
  test(`a persistent world agrees with a brute-force scan: seed ${run.seed}, ${sceneOf(run.seed).name}`, async () => {
    const path = temporaryDirectory();
    let reopen: () => Promise<PersistentWorld>;
    const extraOperations: Operation[] = [
      { name: 'checkpoint', weight: 25, run: ({ world }) => (world as PersistentWorld).checkpoint() },
      {
        name: 'checkpoint in the background',
        weight: 5,
        async run({ world }) {
          (world as PersistentWorld).checkpoint();
          await Promise.resolve();
        },
      },
      {
        name: 'stay within the budget',
        weight: 2,
        run({ world }) {
          const { residentBytes, pinnedBytes } = (world as PersistentWorld).stats();
          assert.ok(residentBytes - pinnedBytes <= BUDGETS[run.seed % BUDGETS.length]);
        },
      },
      {
        name: 'reopen',
        weight: 3,
        async run(simulation) {
          flush(simulation);
          await (simulation.world as PersistentWorld).close();
          simulation.attach(await reopen());
        },
      },
    ];
    await runSimulation({
      ...run,
      extraOperations,
      createWorld(options) {
        reopen = () => open(path, { ...options, memoryBudget: BUDGETS[run.seed % BUDGETS.length] });
        return reopen();
      },
      prepare(simulation) {
        simulation.hasStableWalkOrder = false;
      },
    });
  });
}
