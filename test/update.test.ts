import { expect, test } from 'vitest';
import { createFixture, describeKinds, EVERYWHERE } from './support/fixture.js';
import { ascending } from './support/lists.js';
import { contentsOf, expectError, expectRefusal, untyped } from './support/refusals.js';

/** Enough entities for several batches. */
const MANY = 5000;

describeKinds(({ setUp, xColumns }) => {
  test('each entity is visited once, even if it moves into a cell that is still to come', () => {
    const { world, table, query, scatter } = setUp();
    const ids = scatter(MANY, 160);
    const visited: number[] = [];
    table.update(xColumns, (batch) => {
      for (let i = 0; i < batch.count; i++) {
        visited.push(batch.id[i]);
        for (const name of xColumns) batch[name][i] = 160 - batch[name][i];
      }
    });
    expect(ascending(visited)).toEqual(ids);
    expect(query.box(0, 0, 160, 160).count()).toBe(MANY);
    world.validate();
  });

  test.each([
    [NaN, 'INVALID_GEOMETRY'],
    [Infinity, 'INVALID_GEOMETRY'],
    [1e12, 'OUT_OF_RANGE'],
  ])('a position of %d discards its batch with its commands, and keeps the earlier one', (bad, code) => {
    const { world, table, scatter } = setUp();
    const ids = scatter(MANY, 160);
    const batches: number[][] = [];
    const update = () =>
      table.update([...xColumns, 'hp'], (batch) => {
        batches.push([...batch.id.subarray(0, batch.count)]);
        batch.hp.fill(7, 0, batch.count);
        world.commands.set(batch.id[0], 'name', 'leader');
        if (batches.length === 2) for (const name of xColumns) batch[name][batch.count - 1] = bad;
      });
    expectError(update, code, bad);
    world.tick();
    world.validate();
    expect(ids.filter((id) => table.get(id, 'hp') === 7)).toEqual(ascending(batches[0]));
    expect(ids.filter((id) => table.get(id, 'name') === 'leader')).toEqual([batches[0][0]]);
  });
});

test('a box that is turned inside out is refused, whichever row it is in', () => {
  const { world } = createFixture();
  const table = world.table('crate', { shape: 'box' });
  table.spawnMany({ minX: new Float64Array(20), minY: 0, maxX: 1, maxY: 1 });
  for (let row = 0; row < table.size; row++) {
    for (const side of ['minX', 'minY'] as const) {
      const invert = () => table.update([side], (batch) => void batch[side].fill(2, row, row + 1));
      expectRefusal(world, invert, 'INVALID_GEOMETRY');
    }
  }
});

test('columns are Float64Arrays in world units, and a bool is 0 or 1', () => {
  const { world } = createFixture();
  const table = world.table('lamp', { shape: 'circle', precision: 'f32', fields: { lit: 'bool' } });
  const id = table.spawn({ x: 1e9 + 0.5, y: 0, lit: true });
  table.update(['x', 'lit'], ({ count, x, lit }) => {
    expect([x, lit].map((column) => column.subarray(0, count))).toEqual([
      Float64Array.of(1e9 + 0.5),
      Float64Array.of(1),
    ]);
    lit[0] = 0;
  });
  expect(table.get(id, 'lit')).toBe(false);
});

test('the callback reads the world as it was before its batch', () => {
  const { world, table, add } = createFixture();
  const id = add(1, 1);
  table.update(['x'], ({ x }) => {
    x[0] = 500;
    expect([table.get(id, 'x'), world.query().circle(1, 1, 0).count()]).toEqual([1, 1]);
  });
  expect(world.query().circle(500, 1, 0).toArray()).toEqual([id]);
});

test('a throw from the callback comes out as it is, and the world stays writable', () => {
  const { world, table, add } = createFixture();
  const id = add(1, 1);
  const before = contentsOf(world);
  const update = () =>
    table.update(['hp'], ({ hp }) => {
      hp[0] = 9;
      throw new RangeError('from the game');
    });
  expect(update).toThrow(RangeError);
  expect(contentsOf(world)).toEqual(before);
  expect(world.despawn(id)).toBe(true);
});

test('every direct write, a nested update and a tick are refused inside an update', () => {
  const { world, table, query, add } = createFixture();
  const id = add(1, 1);
  const calls = [
    () => add(2, 2),
    () => table.spawnMany({ x: [1], y: [1] }),
    () => table.set(id, 'hp', 1),
    () => table.set(id, { name: 'a' }),
    () => world.move(id, 2, 2),
    () => world.moveMany([id], [2], [2]),
    () => world.despawn(id),
    () => world.clear(),
    () => world.tick(),
    () => world.commands.flush(),
    () => table.update(['hp'], () => {}),
    () => query.box(...EVERYWHERE).update(['hp'], () => {}),
  ];
  for (const call of calls)
    expectRefusal(world, () => table.update(['hp'], () => void call()), 'WRITE_LOCKED', 'update');
});

test('a callback that returns a promise is refused, and its batch discarded', () => {
  const { world, table, add } = createFixture();
  add(1, 1);
  expectRefusal(world, () => table.update(['hp'], async ({ hp }) => void hp.fill(3)), 'ASYNC_CALLBACK');
});

test.each([
  ['hp', 65_536, 'INVALID_VALUE'],
  ['hp', 0.5, 'INVALID_VALUE'],
  ['category', 2 ** 32, 'INVALID_VALUE'],
  ['radius', -1, 'INVALID_GEOMETRY'],
])('%s = %d is refused, naming the column and the value', (name, value, code) => {
  const { world, table, scatter } = createFixture();
  scatter(5, 8);
  expectRefusal(world, () => table.update([name], (batch) => void batch[name].fill(value)), code, name, value);
});

test('a string field cannot be lent', () => {
  const { world, table, add } = createFixture();
  add(1, 1);
  expect(() => table.update(untyped(['name']), () => {})).toThrow(/name/);
  world.validate();
});

test('writing to the id column harms no entity', () => {
  const { world, table, scatter } = createFixture();
  const ids = scatter(50, 8);
  table.update(['hp'], ({ id }) => void id.fill(999));
  expect([...table]).toEqual(ids);
  world.validate();
});

test('an update over no entity never calls back', () => {
  const { table, query, add } = createFixture();
  table.update(['x'], () => expect.unreachable());
  add(0, 0);
  query.circle(100, 100, 1).update(['x'], () => expect.unreachable());
  expect(table.size).toBe(1);
});

test('a tick leaves a thinly filled part of a crowded cell alone', () => {
  const { world } = createFixture();
  const table = world.table('walker', { shape: 'circle' });
  // The crowd splits the cell, and a few walkers stand in its other half.
  table.spawnMany({ x: Array.from({ length: 100 }, (_, i) => 1 + i / 50), y: 1 });
  const [leaver] = [0, 1, 2].map((i) => table.spawn({ x: 12 + i, y: 1 }));
  world.despawn(leaver);
  world.tick();
  expect(world.stats()).toMatchObject({ repairedEntities: 0, pendingRepairs: 0 });
});

test('a table of the most fields is loaded whole, and updated through the most columns', () => {
  const { world } = createFixture();
  const types = ['f64', 'f32', 'i32', 'u16', 'i8'] as const;
  const names = Array.from({ length: 240 }, (_, index) => `field${index}`);
  const fields = Object.fromEntries(names.map((name, index) => [name, types[index % types.length]]));
  const table = world.table('wide', { shape: 'circle', fields });
  const rows = Array.from({ length: 700 }, (_, row) => row);
  const given = (row: number, index: number) => (row * 7 + index) % 100;
  const columns = Object.fromEntries(names.map((name, index) => [name, rows.map((row) => given(row, index))]));
  const ids = table.spawnMany({ ...columns, x: rows.map((row) => (row * 13) % 40), y: rows.map((row) => row % 31) });

  const lent = names.slice(0, 111);
  table.update(lent, (batch) => {
    for (const name of lent) for (let i = 0; i < batch.count; i++) batch[name][i]++;
  });
  for (const row of rows) {
    const expected = names.map((_, index) => given(row, index) + (index < lent.length ? 1 : 0));
    expect(names.map((name) => table.get(ids[row], name))).toEqual(expected);
  }
  world.validate();
});
