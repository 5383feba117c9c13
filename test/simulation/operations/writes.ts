// Writes to one entity. All are synchronous, so that walks can run them between hits.
import assert from 'node:assert/strict';
import { centerOf, GEOMETRY_COLUMNS, movedGeometry } from '../../support/bodies.js';
import type { Values } from '../../support/fields.js';
import type { Entity } from '../../support/oracle.js';
import type { Operation, Simulation } from '../simulation.js';

function spawn(simulation: Simulation, ownId?: number): void {
  const table = simulation.generate.table();
  const values = simulation.note(simulation.generate.row(table));
  const id = simulation
    .table(table)
    .spawn(ownId === undefined ? values : { ...values, id: ownId }, { space: simulation.space });
  if (ownId === undefined) simulation.recordIssuedId(id);
  else assert.equal(id, ownId);
  simulation.highestId = Math.max(simulation.highestId, id);
  simulation.recordSpawn(table, id, values);
}

function respawn(simulation: Simulation, id: number | undefined): void {
  if (id === undefined || simulation.oracle.entities.has(id) || simulation.oracle.parked.has(id)) return;
  if (!simulation.queued.some((command) => command.id === id)) spawn(simulation, id);
}

function move(simulation: Simulation, entity: Entity): void {
  const center = simulation.generate.destination(entity).slice(0, simulation.random.integer(2, entity.body.dimensions));
  simulation.note({ move: entity.id, center });
  simulation.world.move(entity.id, center[0], center[1], center[2]);
  simulation.recordSet(entity.id, movedGeometry(entity.table.shape, entity.body, center));
}

/** A teleport's target, for the oracle and for the world. */
export function drawJump({ generate, random, oracle, world }: Simulation, entity: Entity) {
  const center = generate.destination(entity).slice(0, random.integer(2, entity.body.dimensions));
  const space = random.chance(0.7) ? random.pick([...oracle.spaces]) : undefined;
  const [x, y, z] = center;
  return { center, space, target: { space: space === undefined ? undefined : world.space(space), x, y, z } };
}

export function teleport(simulation: Simulation, entity: Entity): void {
  const { center, space, target } = drawJump(simulation, entity);
  simulation.note({ teleport: entity.id, center, space });
  simulation.world.teleport(entity.id, target);
  simulation.recordSet(entity.id, movedGeometry(entity.table.shape, entity.body, center));
  simulation.oracle.jump(entity.id, space);
}

function set(simulation: Simulation, { id, table }: Entity, values: Values): void {
  simulation.note({ set: id, values });
  const entries = Object.entries(values);
  if (entries.length === 1) simulation.table(table).set(id, ...entries[0]);
  else simulation.table(table).set(id, values);
  simulation.recordSet(id, values);
}

export function despawn(simulation: Simulation, { id }: Entity): void {
  simulation.note({ despawn: id });
  assert.equal(simulation.world.despawn(id), true);
  simulation.recordDespawn(id);
  assert.equal(simulation.world.has(id), false);
}

function reshape(simulation: Simulation, entity: Entity): void {
  const center = simulation.random.chance(0.7) ? centerOf(entity.body) : undefined;
  set(simulation, entity, simulation.generate.geometry(entity.table, center));
}

/** One geometry column alone: a box's edge goes outward, so that it never inverts. */
function stretch(simulation: Simulation, entity: Entity): void {
  const column = simulation.random.pick(GEOMETRY_COLUMNS[entity.table.shape]);
  const step = simulation.generate.length(0.02) * (column.startsWith('min') ? -1 : 1);
  set(simulation, entity, { [column]: (entity.values[column] as number) + step });
}

function replace(simulation: Simulation, entity: Entity): void {
  despawn(simulation, entity);
  respawn(simulation, entity.id);
}

export const ENTITY_WRITES: { name: string; weight: number; write(simulation: Simulation, entity: Entity): void }[] = [
  { name: 'move', weight: 10, write: move },
  { name: 'teleport', weight: 3, write: teleport },
  { name: 'set geometry', weight: 3, write: reshape },
  { name: 'set one edge', weight: 2, write: stretch },
  { name: 'set fields', weight: 5, write: (sim, entity) => set(sim, entity, sim.generate.fields(entity.table)) },
  { name: 'set the same values', weight: 1, write: (sim, entity) => set(sim, entity, entity.values) },
  { name: 'despawn', weight: 4, write: despawn },
  { name: 'despawn and respawn', weight: 2, write: replace },
  { name: 'spawn', weight: 4, write: (simulation) => spawn(simulation) },
];

export const writeOperations: Operation[] = [
  ...ENTITY_WRITES.map(({ name, weight, write }) => ({
    name,
    weight,
    run(simulation: Simulation) {
      const entity = simulation.generate.entity();
      if (entity) write(simulation, entity);
      else spawn(simulation);
    },
  })),
  {
    name: 'spawn with its own id',
    weight: 1,
    run(simulation) {
      // A long soak would otherwise leap past the last id.
      const mayLeap = simulation.highestId < 2 ** 51;
      const leap = mayLeap && simulation.random.chance(0.05) ? simulation.random.pick([2 ** 31, 2 ** 32, 2 ** 44]) : 0;
      spawn(simulation, simulation.highestId + leap + simulation.random.integer(1, 3000));
    },
  },
  { name: 'respawn a dead id', weight: 2, run: (sim) => respawn(sim, sim.random.pick(sim.deadIds)) },
];
