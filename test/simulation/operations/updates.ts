import assert from 'node:assert/strict';
import { aimCursor } from '../../support/aims.js';
import { advancedGeometry, dimensionsOf, movedGeometry } from '../../support/bodies.js';
import { isSameValue, randomValue, type Values } from '../../support/fields.js';
import { assertSameIds } from '../../support/lists.js';
import type { Entity } from '../../support/oracle.js';
import { expectedIds } from '../hits.js';
import type { Command, Operation, Simulation } from '../simulation.js';
import { queueCommand } from './commands.js';
import { checkRandomQuery } from './drains.js';

type Batch = { count: number } & Record<string, Float64Array>;
type Updatable = { update(columns: string[], fn: (batch: Batch) => void): void };

const BAD_HP = [-1, 0.5, 2 ** 16, NaN];

function newValues({ random, generate }: Simulation, entity: Entity, columns: string[]): Values {
  const { table, body } = entity;
  const values: Values = random.chance(0.05)
    ? { ...generate.geometry(table), category: generate.category() >>> 0 }
    : movedGeometry(table.shape, body, generate.destination(entity));
  const lent: Values = {};
  for (const name of columns) {
    if (name in values) lent[name] = values[name];
    else if (name in table.fields && random.chance(0.3)) lent[name] = Number(randomValue(random, table.fields[name]));
  }
  return lent;
}

/** Runs one update. A batch reaches the oracle only once the next begins or the update returns. */
function checkUpdate(simulation: Simulation, target: Updatable, columns: string[], expected: number[]): void {
  const { random, oracle } = simulation;
  const writtenShare = random.pick([0, 0.05, 1]);
  const failingBatch = random.chance(0.25) ? random.integer(0, 2) : -1;
  const thrown = random.chance(0.5) ? new Error('thrown by the callback') : undefined;
  simulation.note({ columns, writtenShare, failingBatch, throws: Boolean(thrown) });
  const visited: number[] = [];
  const writes: [number, Values][] = [];
  const commands: Command[] = [];
  let batches = 0;

  const recordBatch = () => {
    for (const [id, values] of writes.splice(0)) simulation.recordSet(id, values);
    simulation.queued.push(...commands.splice(0));
  };
  const visit = (batch: Batch) => {
    recordBatch();
    const lent = columns.map((name) => batch[name]);
    for (let i = 0; i < batch.count; i++) {
      const entity = oracle.get(batch.id[i]);
      visited.push(entity.id);
      const stale = columns.find((name, column) => !isSameValue(lent[column][i], Number(entity.values[name])));
      if (stale) assert.fail(`${stale} of ${entity.id} was lent as ${batch[stale][i]}, not ${entity.values[stale]}`);
      if (!random.chance(writtenShare)) continue;
      const values = newValues(simulation, entity, columns);
      for (const name in values) batch[name][i] = values[name] as number;
      writes.push([entity.id, values]);
    }
    if (batches < 3 && random.chance(0.2)) checkRandomQuery(simulation);
    if (batches < 3 && random.chance(0.3)) commands.push(queueCommand(simulation, oracle.get(batch.id[0])));
    if (batches++ !== failingBatch) return;
    if (thrown) throw thrown;
    batch.hp[random.integer(0, batch.count - 1)] = random.pick(BAD_HP);
  };

  try {
    target.update(columns, visit);
  } catch (error) {
    const isPlanned = thrown ? error === thrown : (error as { code?: string }).code === 'INVALID_VALUE';
    if (!isPlanned || batches !== failingBatch + 1) throw error;
    for (const id of visited) simulation.checkEntity(id);
    return;
  }
  assert.ok(failingBatch < 0 || batches <= failingBatch, 'a failing batch was accepted');
  recordBatch();
  assertSameIds(visited, expected, 'entities visited by update');
}

function updateTable(simulation: Simulation): void {
  const table = simulation.generate.table();
  const ids = simulation.oracle.select({ tables: [table] }).map(({ id }) => id);
  checkUpdate(simulation, simulation.table(table) as Updatable, simulation.generate.columns(table), ids);
}

function updateMatches(simulation: Simulation): void {
  const { generate, random } = simulation;
  const table = generate.table();
  const isOneTable = random.chance(0.7);
  const filter = simulation.note(isOneTable ? { ...generate.filter(), tables: [table] } : generate.filter());
  const columns = isOneTable ? generate.columns(table) : ['hp', 'category'];
  const aim = simulation.note(generate.aim());
  const ids = expectedIds(simulation, aim, filter);
  checkUpdate(simulation, aimCursor(simulation.query(filter), aim) as Updatable, columns, ids);
}

/** The longest step is a sliver of a cell, a stride within the scene, or nothing. */
function advance(simulation: Simulation): void {
  const { generate, random, oracle, scene } = simulation;
  const table = generate.table();
  const floats = Object.keys(table.fields).filter((name) => /^f\d/.test(table.fields[name]));
  const axes = random.subset(['x', 'y', 'z'].slice(0, dimensionsOf(table.shape)), 0.8);
  const velocity = random.pick([...floats, ...floats, 'hp']);
  const velocities = Object.fromEntries(axes.map((axis) => [axis, velocity]));
  const ids = oracle.select({ tables: [table] }).map(({ id }) => id);
  let fastest = 1;
  for (const id of ids) {
    const speed = Math.abs(oracle.get(id).values[velocity] as number);
    if (Number.isFinite(speed)) fastest = Math.max(fastest, speed);
    else {
      simulation.table(table).set(id, velocity, 0);
      simulation.recordSet(id, { [velocity]: 0 });
    }
  }
  const stepCells = Math.min(random.pick([0, 0.01, 0.24, 0.24, 1.2]), scene.halfSpanCells / 4);
  const dt = (random.pick([-1, 1]) * stepCells * scene.cellSize) / fastest;
  simulation.note({ advance: table.name, velocities, dt });

  simulation.table(table).advance(velocities, dt);
  for (const id of ids) simulation.recordSet(id, advancedGeometry(table.shape, oracle.get(id).values, velocities, dt));
}

export const updateOperations: Operation[] = [
  { name: 'table.advance', weight: 3, run: advance },
  { name: 'table.update', weight: 3, run: updateTable },
  { name: 'cursor.update', weight: 3, run: updateMatches },
];
