// Parked entities leave `oracle.entities` for `oracle.parked`, so the other operations expect no query, observer or
// bulk write to reach them. Items, whose shape is 'none', are kept apart too.
import assert from 'node:assert/strict';
import { ascending, assertSameList, times } from '../../support/lists.js';
import { renewed } from '../../support/oracle.js';
import { expectError } from '../../support/refusals.js';
import type { Operation, Simulation } from '../simulation.js';
import { flush } from './commands.js';
import { ENTITY_WRITES } from './writes.js';

const WRITES = ENTITY_WRITES.filter(({ name }) => name === 'move' || name.startsWith('set'));

/** A restore lets an id be issued again. The observers' oracle knows no items, so no id may ever be in both of these. */
const itemIds = () => new Set<number>();
const watchedIds = () => new Set<number>();

/** Those of some ids that an observer may be given. */
export function watchable(simulation: Simulation, ids: number[]): number[] {
  const allowed = ids.filter((id) => !simulation.keep(itemIds).has(id));
  for (const id of allowed) simulation.keep(watchedIds).add(id);
  return allowed;
}

/** For an empty world with no snapshot, which can issue none of its ids again. */
export function forgetIssuedIds(simulation: Simulation): void {
  for (const ids of [simulation.keep(itemIds), simulation.keep(watchedIds)])
    for (const id of ids) if (id <= simulation.highestId) ids.delete(id);
}

/** The oracle's past knows nothing of parking, so tables with history are left to a test of their own. */
function park(simulation: Simulation): void {
  const { generate, oracle, world } = simulation;
  const entities = generate.entities(simulation.scene.population / 4).filter(({ table }) => !table.history);
  flush(simulation);
  for (const { id } of entities.filter((entity) => oracle.entities.has(entity.id))) {
    assert.equal(world.park(id), true);
    oracle.parked.set(id, oracle.get(id));
    oracle.entities.delete(id);
  }
}

function unpark({ oracle, random, world }: Simulation): void {
  for (const entity of random.subset([...oracle.parked.values()], 0.7)) {
    if (!oracle.spaces.includes(entity.space)) {
      expectError(() => world.unpark(entity.id), 'NO_SUCH_SPACE');
      continue;
    }
    assert.equal(world.unpark(entity.id), true);
    oracle.entities.set(entity.id, renewed(entity));
    oracle.parked.delete(entity.id);
  }
}

function writeToParked(simulation: Simulation): void {
  const { oracle, random } = simulation;
  const entity = random.pick([...oracle.parked.values()]);
  if (entity === undefined) return;
  oracle.entities.set(entity.id, entity);
  random.pick(WRITES).write(simulation, entity);
  oracle.parked.set(entity.id, oracle.get(entity.id));
  oracle.entities.delete(entity.id);
}

function writeItems(simulation: Simulation): void {
  const { oracle, random, world, items } = simulation;
  for (const id of random.subset([...oracle.itemOwners.keys()], 0.3)) {
    if (random.chance(0.5)) oracle.itemOwners.set(id, random.integer(0, 5));
    else oracle.itemOwners.delete(id);
    if (oracle.itemOwners.has(id)) items.set(id, 'owner', oracle.itemOwners.get(id) as number);
    else world.despawn(id);
  }
  const owners = times(random.pick([1, 1, 40]), () => random.integer(0, 5));
  const ids = owners.length === 1 ? [items.spawn({ owner: owners[0] })] : items.spawnMany({ owner: owners });
  for (const [row, owner] of owners.entries()) {
    simulation.recordIssuedId(ids[row]);
    if (simulation.keep(watchedIds).has(ids[row])) world.despawn(ids[row]);
    else oracle.itemOwners.set(ids[row], owner);
    simulation.keep(itemIds).add(ids[row]);
  }
}

export function auditPlaceless(simulation: Simulation): void {
  const { oracle, world, items } = simulation;
  for (const { id, table, values } of oracle.parked.values()) {
    assert.deepEqual(simulation.table(table).get(id), { id, ...values });
    assert.equal(world.spaceOf(id), undefined);
  }
  assertSameList([...items], ascending(oracle.itemOwners.keys()), 'the items');
  for (const [id, owner] of oracle.itemOwners) assert.equal(items.get(id, 'owner'), owner);
}

/** For whatever empties the world one entity at a time. */
export function despawnPlaceless({ oracle, world }: Simulation): void {
  for (const id of [...oracle.parked.keys(), ...oracle.itemOwners.keys()]) world.despawn(id);
  oracle.parked.clear();
  oracle.itemOwners.clear();
}

export const placelessOperations: Operation[] = [
  { name: 'placeless: park', weight: 1.5, run: park },
  { name: 'placeless: unpark', weight: 1.5, run: unpark },
  { name: 'placeless: write to a parked entity', weight: 2, run: writeToParked },
  { name: 'placeless: write items', weight: 1.5, run: writeItems },
];
