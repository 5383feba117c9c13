import assert from 'node:assert/strict';
import { ascending, assertSameList } from '../../support/lists.js';
import type { Operation } from '../simulation.js';
import { auditPlaceless } from './placeless.js';

/** Compares everything. It draws no random number, so auditing after every step does not change a run. */
export const audit: Operation = {
  name: 'audit',
  weight: 1,
  run(simulation) {
    const { world, oracle } = simulation;
    world.validate();
    const size = oracle.entities.size + oracle.parked.size + oracle.itemOwners.size;
    assert.equal(world.size, size, 'world.size');
    assert.equal(world.stats().entities, size, 'stats().entities');
    for (const spec of simulation.generate.tables) {
      const table = simulation.table(spec);
      const ids = ascending(oracle.rowsOf(spec).map(({ id }) => id));
      assertSameList([...table], ids, `ids of ${spec.name}`);
      assert.equal(table.size, ids.length, `size of ${spec.name}`);
      for (const id of ids) {
        if (!oracle.parked.has(id)) simulation.checkEntity(id);
        if (!world.has(id) || world.tableOf(id) !== table) assert.fail(`has and tableOf of ${id}`);
      }
    }
    auditPlaceless(simulation);
    for (const id of simulation.deadIds.slice(-200))
      if (world.has(id) !== (oracle.entities.has(id) || oracle.parked.has(id))) assert.fail(`has(${id})`);
    assert.deepEqual(
      world.spaces.map(({ name }) => name),
      oracle.spaces,
    );
    for (const space of world.spaces) {
      const ids = ascending(oracle.select({}, undefined, space.name).map(({ id }) => id));
      const everything = world.query({ space }).box(-Infinity, -Infinity, Infinity, Infinity).toArray();
      assertSameList(everything, ids, `an infinite box in ${space.name}`);
      assert.equal(space.size, ids.length, `size of ${space.name}`);
      if (ids.length > 0) assert.equal(world.spaceOf(ids[0]), space);
    }
    assert.deepEqual(new Map(world.meta.entries('')), oracle.meta);
  },
};

export const auditOperations: Operation[] = [
  audit,
  { name: 'validate', weight: 4, run: (sim) => sim.world.validate() },
];
