import assert from 'node:assert/strict';
import { movedGeometry } from '../../support/bodies.js';
import { randomValue, type Value, type Values } from '../../support/fields.js';
import { times } from '../../support/lists.js';
import type { Operation, Simulation } from '../simulation.js';
import { flush } from './commands.js';
import { despawn } from './writes.js';

function spawnMany(simulation: Simulation, count: number): void {
  const { random, generate } = simulation;
  const table = generate.table();
  const shared = generate.fields(table);
  const varying = generate.someFields(table).filter(([field]) => !(field in shared));
  // A lone Uint8Array could be read as a column of numbers, so bytes always come one per row.
  delete shared.blob;
  const rows = times(count, (): Values => {
    const row: Values = generate.geometry(table);
    row.category = generate.category();
    for (const [field, type] of varying) row[field] = randomValue(random, type);
    return Object.assign(row, shared);
  });
  const columns: Record<string, Value | ArrayLike<Value>> = {};
  for (const name of Object.keys(rows[0])) {
    const column = rows.map((row) => row[name]);
    const typed = typeof column[0] === 'number' && random.chance(0.5);
    columns[name] = shared[name] ?? (typed ? Float64Array.from(column as number[]) : column);
  }
  const ownIds = random.chance(0.2) && random.shuffled(times(count, (i) => simulation.highestId + 1 + i * 3));
  simulation.note({ spawnMany: table.name, count });

  const ids = simulation
    .table(table)
    .spawnMany(ownIds ? { ...columns, id: ownIds } : columns, { space: simulation.space });
  assert.ok(ids instanceof Float64Array && ids.length === count, 'spawnMany returns one id a row');
  if (ownIds) {
    assert.deepEqual([...ids], ownIds);
    simulation.highestId = Math.max(...ownIds);
  } else for (const id of ids) simulation.recordIssuedId(id);
  for (const [i, row] of rows.entries()) simulation.recordSpawn(table, ids[i], row);
}

export const populate: Operation = {
  name: 'spawnMany',
  weight: 2,
  run(simulation) {
    const { oracle, scene, random } = simulation;
    do spawnMany(simulation, random.integer(1, Math.ceil(scene.population / 12)));
    while (oracle.entities.size < scene.population * 0.8);
  },
};

function moveMany(simulation: Simulation): void {
  const { generate, random, scene } = simulation;
  const dimensions = random.pick([2, 3]);
  const entities = generate.entities(scene.population / 2).filter(({ body }) => body.dimensions >= dimensions);
  const centers = entities.map((entity) => generate.destination(entity).slice(0, dimensions));
  const [xs, ys, zs] = times(dimensions, (axis) => new Float64Array(centers.map((center) => center[axis])));
  simulation.world.moveMany(
    entities.map(({ id }) => id),
    xs,
    ys,
    zs,
  );
  for (const [i, { id, table, body }] of entities.entries()) {
    simulation.recordSet(id, movedGeometry(table.shape, body, centers[i]));
  }
}

function despawnMany(simulation: Simulation): void {
  for (const entity of simulation.generate.entities(simulation.oracle.entities.size / 4)) despawn(simulation, entity);
}

function clear(simulation: Simulation): void {
  flush(simulation);
  simulation.world.clear();
  simulation.oracle.parked.clear();
  simulation.oracle.itemOwners.clear();
  for (const id of [...simulation.oracle.entities.keys()]) simulation.recordDespawn(id);
  // Whether `clear` also empties `meta` is tested apart from the simulation.
  for (const key of simulation.oracle.meta.keys()) simulation.world.meta.delete(key);
  simulation.oracle.meta.clear();
  assert.equal(simulation.world.size, 0);
  if (simulation.random.chance(0.7)) populate.run(simulation);
}

export const bulkOperations: Operation[] = [
  populate,
  { name: 'moveMany', weight: 3, run: moveMany },
  { name: 'despawn many', weight: 1, run: despawnMany },
  { name: 'clear', weight: 0.15, run: clear },
];
