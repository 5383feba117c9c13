// What turns a run of the simulation into a run on a persistent world.
import assert from 'node:assert/strict';
import type { OpenOptions, PersistentWorld } from 'hinterland/lmdb';
import { flush, queueCommands } from './operations/commands.js';
import { placelessOperations } from './operations/placeless.js';
import { writeOperations } from './operations/writes.js';
import type { RunOptions } from './run.js';
import type { Operation } from './simulation.js';

const BUDGETS = [0, 20_000, 200_000, 20_000_000];
/** Enough in a row for the last few to go to the log. */
const BURST_CHECKPOINTS = 12;

/** `open` must open the same directory each time, with no checkpoints of its own. */
export function persistentRun(
  seed: number,
  open: (options: OpenOptions) => Promise<PersistentWorld>,
): Omit<RunOptions, 'steps'> {
  const memoryBudget = BUDGETS[seed % BUDGETS.length];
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
      name: 'grow journals until they are folded',
      weight: 3,
      async run(simulation) {
        for (let round = 0; round < 12; round++) {
          await simulation.draw(writeOperations).run(simulation);
          await (simulation.world as PersistentWorld).checkpoint();
        }
      },
    },
    {
      name: 'stay within the budget',
      weight: 2,
      run({ world }) {
        const { residentBytes, pinnedBytes } = (world as PersistentWorld).stats();
        assert.ok(residentBytes - pinnedBytes <= memoryBudget);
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
    {
      name: 'reopen after a burst of checkpoints',
      weight: 0.7,
      async run(simulation) {
        const world = simulation.world as PersistentWorld;
        for (let count = 0; count < BURST_CHECKPOINTS; count++) {
          await simulation.draw([...writeOperations, ...placelessOperations]).run(simulation);
          await world.checkpoint();
        }
        await world.close({ save: false });
        simulation.attach(await reopen());
        flush(simulation);
      },
    },
    {
      name: 'reopen a checkpoint that has queued commands',
      weight: 3,
      async run(simulation) {
        queueCommands(simulation);
        await (simulation.world as PersistentWorld).checkpoint();
        await (simulation.world as PersistentWorld).close({ save: false });
        simulation.attach(await reopen());
        flush(simulation);
      },
    },
  ];
  return {
    seed,
    extraOperations,
    createWorld(options) {
      reopen = () => open({ ...options, memoryBudget });
      return reopen();
    },
    prepare(simulation) {
      simulation.hasStableWalkOrder = false;
    },
  };
}
