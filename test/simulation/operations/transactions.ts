// An undone transaction leaves the oracle's old records in place, so the observer operations expect no event from it.

import assert from 'node:assert/strict';
import { undone } from '../../database/support.js';
import { times } from '../../support/lists.js';
import type { Operation, Simulation } from '../simulation.js';
import { bulkOperations } from './bulk-writes.js';
import { commandOperations } from './commands.js';
import { checkRandomQuery } from './drains.js';
import { historyOperations } from './history.js';
import { lookupOperations } from './lookups.js';
import { metaOperations } from './meta.js';
import { placelessOperations } from './placeless.js';
import { spaceOperations } from './spaces.js';
import { updateOperations } from './updates.js';
import { writeOperations } from './writes.js';

const STEPS: Operation[] = [
  ...writeOperations,
  ...spaceOperations,
  ...bulkOperations,
  ...updateOperations,
  ...commandOperations.filter(({ name }) => name !== 'tick'),
  ...metaOperations,
  ...lookupOperations,
  ...placelessOperations,
  ...historyOperations.filter(({ name }) => name !== 'history: tick'),
  { name: 'query', weight: 5, run: (simulation) => void checkRandomQuery(simulation) },
  { name: 'nested transaction', weight: 4, run: transact },
];

function transact(simulation: Simulation): void {
  const { world, oracle, random, queued, deadIds, highestId } = simulation;
  const steps = times(random.integer(1, 6), () => simulation.draw(STEPS));
  const fails = random.chance(0.6);
  const play = () => {
    for (const step of steps) simulation.note(step).run(simulation);
  };
  if (!fails) {
    world.transaction(play);
    return;
  }
  const earlier = {
    ...oracle.copyPlaceless(),
    entities: oracle.copyEntities(),
    meta: new Map(oracle.meta),
    spaces: oracle.spaces,
    space: oracle.space,
  };
  const counters = { queued: [...queued], deadIds: [...deadIds], highestId };
  const readWorld = () => ({ hash: world.hash(), commands: world.commands.size });
  // Reading everything would hide the faults of a world that is partly cold.
  const before = random.chance(0.5) ? readWorld() : undefined;
  undone(world, play);
  Object.assign(oracle, earlier);
  Object.assign(simulation, counters);
  if (before) assert.deepEqual(readWorld(), before, 'the world after an undo');
}

export const transactionOperations: Operation[] = [{ name: 'transaction', weight: 4, run: transact }];
