import { Replica } from 'hinterland/replica';
import { expect, test } from 'vitest';
import { contentsOf, expectError, expectRefusal, untyped } from '../support/refusals.js';
import { everything, FAR, open, savedRow, temporaryDirectory, UNIT } from './support.js';

test('saved tables exist without being declared', async () => {
  const world = await open(await savedRow());
  expect(world.tables.map(({ name, schema, size }) => [name, schema.fields, size])).toEqual([
    ['unit', UNIT.fields, 20],
  ]);
  expect(world.table('unit', UNIT)).toBe(world.tables[0]);
});

test('added and widened fields upgrade cold, resident, unsaved and oversized entities, twice over', async () => {
  const path = await savedRow();
  const world = await open(path, { memoryBudget: Infinity });
  const before = world.table('unit', UNIT);
  before.set(2, { hp: 65535, radius: 100 });
  world.has(3);
  const units = world.table('unit', { shape: 'circle', fields: { gold: 'f64', name: 'string', hp: 'u32' } });
  expect(units).toBe(before);
  units.set(4, { hp: 2 ** 31, gold: 0.5 });
  expect(world.stats().coldCells).toBe(17);
  await world.close();

  const reopened = await open(path);
  const latest = reopened.table('unit', {
    shape: 'circle',
    fields: { hp: 'f64', name: 'string', gold: 'f64', bag: 'bytes' },
  });
  expect([2, 3, 4, 5].map((id) => latest.get(id))).toMatchObject([
    { hp: 65535, gold: 0, radius: 100, name: 'unit 1;' },
    { hp: 2, gold: 0, bag: new Uint8Array() },
    { hp: 2 ** 31, gold: 0.5 },
    { hp: 4, gold: 0, name: 'unit 4;' },
  ]);
  reopened.validate();
});

test.each([
  ['i8', -128, 'i16'],
  ['u8', 255, 'entity'],
  ['i16', -32768, 'f32'],
  ['i32', -(2 ** 31), 'f64'],
  ['u32', 2 ** 32 - 1, 'f64'],
  ['f32', 0.25, 'f64'],
  ['entity', 2 ** 52, 'f64'],
] as const)('a field of %s keeps %d as %s', async (narrow, value, wide) => {
  const world = await open(temporaryDirectory());
  const id = world.table('unit', { shape: 'circle', fields: { value: narrow } }).spawn({ x: 0, y: 0, value });
  expect(world.table('unit', { shape: 'circle', fields: { value: wide } }).get(id, 'value')).toBe(value);
});

test.each([
  ['hp', { shape: 'circle', fields: { hp: 'u8', name: 'string' } }],
  ['hp', { shape: 'circle', fields: { hp: 'i16', name: 'string' } }],
  ['name', { shape: 'circle', fields: { hp: 'u16' } }],
  ['shape', { ...UNIT, shape: 'sphere' }],
  ['precision', { ...UNIT, precision: 'f32' }],
  ['persist', { ...UNIT, persist: false }],
])('any other difference is refused, and names %s: %#', async (name, schema) => {
  const world = await open(await savedRow());
  expectRefusal(world, () => world.table('unit', untyped(schema)), 'SCHEMA_MISMATCH', name);
});

test('migrate converts every row once, keeps its id, and does not run on a table that matches', async () => {
  const path = await savedRow();
  const schema = { shape: 'sphere', fields: { health: 'f32' } } as const;
  let calls = 0;
  for (let run = 0; run < 2; run++) {
    const world = await open(path);
    const units = world.table('unit', {
      ...schema,
      migrate(row) {
        calls++;
        return { ...row, y: FAR, z: 1, health: Number(row.hp) / 2 };
      },
    });
    expect(units.get(4)).toEqual({ id: 4, x: 3 * FAR, y: FAR, z: 1, radius: 0, category: 1, health: 1.5 });
    world.validate();
    await world.close();
  }
  expect(calls).toBe(20);
});

test('a migration that throws, writes or returns a bad row changes nothing', async () => {
  const world = await open(await savedRow());
  const schema = { shape: 'circle', fields: { hp: 'u8' } } as const;
  const migrating = (migrate: unknown) => () => world.table('unit', schema, { migrate: untyped(migrate) });
  expectRefusal(
    world,
    migrating((row: { hp: number }) => ({ ...row, hp: row.hp * 20 })),
    'INVALID_VALUE',
    'hp',
  );
  expectRefusal(
    world,
    migrating(() => undefined),
    'INVALID_VALUE',
    'migrate',
  );
  expectRefusal(
    world,
    migrating(async (row: object) => row),
    'ASYNC_CALLBACK',
  );
  expectRefusal(
    world,
    migrating(() => world.despawn(1)),
    'WRITE_LOCKED',
  );
});

test('an upgrade that is not saved leaves the old schema', async () => {
  const path = await savedRow();
  const world = await open(path);
  const before = contentsOf(world);
  world.table('unit', { shape: 'circle' }, { migrate: (row) => row });
  await world.close({ save: false });
  expect(contentsOf(await open(path))).toEqual(before);
});

test("observers see an upgraded table's entities leave and enter, and nothing of the others", async () => {
  const world = await open(await savedRow());
  world.table('chest', { shape: 'circle' }).spawn({ x: 1, y: 1 });
  const observer = world.observe({ x: 0, y: 0, radius: 5 });
  observer.poll();
  world.table('unit', { shape: 'circle', fields: { ...UNIT.fields, gold: 'u8' } });
  expect(observer.poll()).toEqual({ entered: [1], left: [1], changed: [] });
});

test.each([0, Infinity])(
  'an entity that has moved away leaves and enters too, with a budget of %d',
  async (memoryBudget) => {
    const world = await open(await savedRow(), { memoryBudget });
    const observer = world.observe({ x: 0, y: 0, radius: 5 });
    observer.poll();
    world.move(1, 0, FAR);
    await world.checkpoint();
    world.table('unit', { shape: 'circle', fields: { ...UNIT.fields, gold: 'u8' } });
    observer.moveTo(0, FAR);
    expect(observer.poll()).toEqual({ entered: [1], left: [1], changed: [] });
    expect(observer.poll()).toEqual({ entered: [], left: [], changed: [] });
  },
);

test.each([
  ['an upgrade', undefined],
  ['a migration', (row: object) => row],
])('when %s runs out of memory, close saves all that came before it', async (_, migrate) => {
  const path = temporaryDirectory();
  const world = await open(path, { maxBytes: 2 ** 22 });
  const units = world.table('unit', UNIT);
  units.spawnMany({ x: Array.from({ length: 10_000 }, (_, n) => n / 1000), y: 0 });
  await world.checkpoint();
  units.set(1, 'hp', 7);
  world.meta.set('purchase', 'paid');
  const before = contentsOf(world);
  const added = Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`field${n}`, 'f64' as const]));
  const wide = { shape: 'circle', fields: { ...UNIT.fields, ...added } } as const;
  expectError(() => world.table('unit', wide, { migrate }), 'OUT_OF_MEMORY');
  expectError(() => units.get(1), 'CLOSED', 'close the world');
  await world.close();
  const reopened = await open(path);
  reopened.validate();
  expect([contentsOf(reopened), reopened.meta.get('purchase')]).toEqual([before, 'paid']);
});

test('dropTable deletes a table for good, and frees its name', async () => {
  const path = await savedRow();
  const world = await open(path);
  const units = world.table('unit', UNIT);
  const chest = world.table('chest', { shape: 'circle' }).spawn({ x: 1, y: 1 });
  expect([world.dropTable('unit'), world.dropTable('unit')]).toEqual([true, false]);
  expectError(() => units.spawn({ x: 0, y: 0 }), 'INVALID_OPTION', 'dropped');
  const wall = world.table('unit', { shape: 'box' }).spawn({ minX: 0, minY: 0, maxX: 1, maxY: 1 });
  await world.close();
  const reopened = await open(path);
  reopened.validate();
  expect([reopened.tables.map(({ name }) => name), everything(reopened)]).toEqual([
    ['chest', 'unit'],
    [chest, wall],
  ]);
});

test.each([
  ['first', ['unit', 'other']],
  ['last', ['other', 'unit']],
])('calls on a dropped table that was declared %s change nothing, even after a crash', async (_place, names) => {
  const schema = { shape: 'circle', fields: { vx: 'f32', name: 'string' }, unique: ['name'] } as const;
  const path = temporaryDirectory();
  const world = await open(path);
  for (const name of names) world.table(name, schema).spawn({ x: 0, y: 0, vx: 1, name });
  const dropped = world.table('unit', schema);
  world.dropTable('unit');
  const [other] = world.table('other', schema);
  const callAll = async (id: number) => {
    for (let round = 1; round <= 5; round++) {
      dropped.advance({ x: 'vx' }, 1);
      dropped.update(['x'], () => expect.unreachable());
      dropped.clear();
      expect([dropped.size, [...dropped], dropped.get(id), dropped.findAll('name', 'heir')]).toEqual([
        0,
        [],
        undefined,
        [],
      ]);
      expectError(() => dropped.set(id, 'vx', 2), 'NO_SUCH_ENTITY');
      world.move(other, 0, round);
      await world.checkpoint();
    }
  };
  await callAll(other);
  const crashed = await open(path, { readOnly: true });
  expect(contentsOf(crashed)).toEqual(contentsOf(world));
  await crashed.close();

  const heir = world.table('unit', schema).spawn({ x: 0, y: 0, vx: 1, name: 'heir' });
  await callAll(heir);
  const expected = contentsOf(world);
  await world.close({ save: false });
  const reopened = await open(path);
  reopened.validate();
  expect([contentsOf(reopened), reopened.table('unit', schema).find('name', 'heir')]).toEqual([expected, heir]);
});

test('a replica follows an upgrade and a drop', async () => {
  const world = await open(await savedRow());
  const observer = world.observe({ x: 0, y: 0, radius: 5 });
  const replica = new Replica();
  replica.apply(observer.encode());
  const fields = { ...UNIT.fields, gold: 'u8' } as const;
  world.table('unit', { shape: 'circle', fields, replicate: ['gold'] }).set(1, 'gold', 9);
  replica.apply(observer.encode());
  expect(replica.get(1)).toMatchObject({ gold: 9 });
  world.dropTable('unit');
  replica.apply(observer.encode());
  expect(replica.size).toBe(0);
});
