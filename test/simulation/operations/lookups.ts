// The other operations write the indexed fields. These search them, and write the unique one.
import assert from 'node:assert/strict';
import { randomValue, type Value } from '../../support/fields.js';
import { ascending } from '../../support/lists.js';
import type { TableSpec } from '../../support/oracle.js';
import type { Operation, Simulation } from '../simulation.js';

function holdersOf({ oracle }: Simulation, table: TableSpec, field: string, value: Value): number[] {
  const holders = oracle.rowsOf(table).filter(({ values }) => values[field] === value);
  return ascending(holders.map(({ id }) => id));
}

function find(simulation: Simulation): void {
  const { generate, random } = simulation;
  const entity = generate.entity();
  const table = entity?.table ?? generate.table();
  for (const field of [...(table.unique ?? []), ...(table.index ?? [])]) {
    const value = entity && random.chance(0.7) ? entity.values[field] : randomValue(random, table.fields[field]);
    const expected = holdersOf(simulation, table, field, simulation.note(value));
    assert.deepEqual(simulation.table(table).findAll(field, value as string), expected);
    const isNone = value === '' || (value === 0 && table.fields[field] === 'entity');
    const first = isNone && table.unique?.includes(field) ? undefined : expected[0];
    assert.equal(simulation.table(table).find(field, value as string), first);
  }
}

function rename(simulation: Simulation): void {
  const { generate, random } = simulation;
  const entity = generate.entity();
  if (!entity?.table.unique?.length) return;
  const { id, table } = entity;
  const values = simulation.note({ ...generate.row(table), nick: 'n'.repeat(random.integer(0, 12)) });
  const write = () => simulation.table(table).set(id, values);
  if (values.nick !== '' && holdersOf(simulation, table, 'nick', values.nick).some((holder) => holder !== id)) {
    assert.throws(write, { code: 'DUPLICATE_KEY' });
    assert.throws(() => simulation.table(table).spawn(values), { code: 'DUPLICATE_KEY' });
    simulation.checkEntity(id);
  } else {
    write();
    simulation.recordSet(id, values);
  }
}

export const lookupOperations: Operation[] = [
  { name: 'look-up: find', weight: 4, run: find },
  { name: 'look-up: rename', weight: 4, run: rename },
];
