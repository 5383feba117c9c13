// Snapshots are restored in any order, so observers meet ids from lines of play that were abandoned.

import assert from 'node:assert/strict';
import type { Snapshot } from 'hinterland';
import { assertSameList, times } from '../../support/lists.js';
import { renewed } from '../../support/oracle.js';
import type { Operation, Simulation } from '../simulation.js';
import { audit } from './audit.js';
import { bulkOperations } from './bulk-writes.js';
import { commandOperations } from './commands.js';
import { metaOperations } from './meta.js';
import { spaceOperations } from './spaces.js';
import { updateOperations } from './updates.js';
import { writeOperations } from './writes.js';

const MOST_SAVES = 4;
const REPLAYED = [
  ...spaceOperations,
  ...writeOperations,
  ...bulkOperations,
  ...updateOperations,
  ...commandOperations,
  ...metaOperations,
];

function save({ world, oracle, queued, deadIds, highestId }: Simulation, reuse?: Snapshot) {
  return {
    snapshot: world.snapshot(reuse),
    hash: world.hash(),
    commands: world.commands.size,
    entities: [...oracle.entities.values()],
    ...oracle.copyPlaceless(),
    meta: new Map(oracle.meta),
    past: oracle.past,
    spaces: { spaces: oracle.spaces, space: oracle.space },
    counters: { queued: [...queued], deadIds: [...deadIds], highestId },
  };
}

type Save = ReturnType<typeof save>;

function load(simulation: Simulation, saved: Save): void {
  const { snapshot, hash, commands, entities, meta, past, spaces, counters } = saved;
  const { world, oracle } = simulation;
  world.restore(snapshot);
  // Fresh records, since the next poll lists every survivor as changed.
  oracle.entities = new Map();
  for (const entity of entities) oracle.entities.set(entity.id, renewed(entity));
  oracle.parked = new Map(saved.parked);
  oracle.itemOwners = new Map(saved.itemOwners);
  oracle.meta = new Map(meta);
  oracle.past = past;
  Object.assign(oracle, spaces);
  Object.assign(simulation, counters, { queued: [...counters.queued], deadIds: [...counters.deadIds] });
  assert.equal(world.hash(), hash, 'hash after restore');
  assert.equal(world.commands.size, commands, 'commands after restore');
}

const saves = (): Save[] => [];

export function forgetSnapshots(simulation: Simulation): void {
  simulation.keep(saves).length = 0;
}

function takeSnapshot(simulation: Simulation): void {
  const all = simulation.keep(saves);
  const [oldest] = all.length === MOST_SAVES ? all.splice(simulation.random.integer(0, all.length - 1), 1) : [];
  all.push(save(simulation, oldest?.snapshot));
}

async function restore(simulation: Simulation): Promise<void> {
  const all = simulation.keep(saves);
  if (all.length === 0) return;
  load(simulation, simulation.random.pick(all));
  await audit.run(simulation);
}

async function replay(simulation: Simulation): Promise<void> {
  const { world, random } = simulation;
  const operations = times(8, () => simulation.draw(REPLAYED));
  const [start, dice] = [save(simulation), { ...random }];
  const play = async () => {
    for (const operation of operations) await operation.run(simulation);
    return { hash: world.hash(), order: [...simulation.query().box(-Infinity, -Infinity, Infinity, Infinity)] };
  };
  const first = await play();
  load(simulation, start);
  Object.assign(random, dice);
  const second = await play();
  assertSameList(second.order, first.order, 'walk order on replay');
  assert.equal(second.hash, first.hash, 'hash on replay');
}

const inMemory = (run: Operation['run']) => (simulation: Simulation) =>
  'checkpoint' in simulation.world ? undefined : run(simulation);

export const rollbackOperations: Operation[] = [
  { name: 'rollback: snapshot', weight: 1.2, run: inMemory(takeSnapshot) },
  { name: 'rollback: restore', weight: 0.8, run: inMemory(restore) },
  { name: 'rollback: replay', weight: 0.4, run: inMemory(replay) },
];
