import { expect, test } from 'vitest';
import { FAR, flip, open, savedRow, temporaryDirectory, UNIT } from '../persistence/support.js';
import { times } from '../support/lists.js';
import { expectError, expectRefusal } from '../support/refusals.js';
import { MEMBER } from './support.js';

const COUNT = 12_000;
const NAMED_UNIT = { ...UNIT, unique: ['name'] } as const;

test('cold entities are found without being loaded, and keep their unique values', async () => {
  const path = temporaryDirectory();
  const world = await open(path);
  const numbers = times(COUNT, (n) => n + 1);
  const columns = { x: numbers, y: 0, name: numbers.map(String), badge: numbers, guild: numbers.map((n) => n % 5) };
  world.table('member', MEMBER).spawnMany(columns);
  await world.close();

  const reopened = await open(path);
  const members = reopened.table('member', MEMBER);
  expect(numbers.map((n) => members.find('name', String(n)))).toEqual(numbers);
  expect(members.findAll('guild', 2)).toEqual(numbers.filter((n) => n % 5 === 2));
  reopened.validate();
  expect(reopened.stats().clusters).toBe(0);
  expectError(() => members.spawn({ x: -FAR, y: 0, name: '77' }), 'DUPLICATE_KEY', 77);
  reopened.clear();
  const id = members.spawn({ x: 0, y: 0, name: '77' });
  await reopened.close();
  expectError(() => members.find('name', '77'), 'CLOSED');

  const cleared = await open(path);
  cleared.validate();
  expect(cleared.table('member', MEMBER).findAll('name', '77')).toEqual([id]);
});

test('adding, tightening and removing a look-up are upgrades, and a repeated value refuses one', async () => {
  const path = await savedRow();
  const world = await open(path);
  const units = world.table('unit', { ...UNIT, index: ['hp'] });
  expect(units.find('hp', 4)).toBe(5);
  units.set(6, 'hp', 4);
  const tight = { ...UNIT, unique: ['name', 'hp'] } as const;
  expectRefusal(world, () => world.table('unit', tight), 'DUPLICATE_KEY', 'hp', 4);
  const withSerial = { ...UNIT, fields: { ...UNIT.fields, serial: 'u32' }, unique: ['serial'] } as const;
  expectRefusal(world, () => world.table('unit', withSerial), 'DUPLICATE_KEY', 'serial');
  units.set(6, 'hp', 5);
  expect(world.table('unit', tight).find('name', 'unit 9;')).toBe(10);
  await world.checkpoint();
  world.table('unit', UNIT).set(10, 'name', 'renamed');
  world.table('unit', NAMED_UNIT);
  await world.close();

  const reopened = await open(path);
  reopened.validate();
  const named = reopened.table('unit', NAMED_UNIT);
  expect([named.find('name', 'renamed'), named.find('name', 'unit 9;')]).toEqual([10, undefined]);
});

test('a migration keeps the look-ups, and a dropped table leaves none behind', async () => {
  const world = await open(await savedRow());
  const units = world.table('unit', NAMED_UNIT);
  const rename = (name: (old: string) => string) =>
    world.table('unit', NAMED_UNIT, { version: 2, migrate: (row) => ({ ...row, name: name(String(row.name)) }) });
  world.table('unit', NAMED_UNIT, { version: 1 });
  expectRefusal(world, () => rename(() => 'same'), 'DUPLICATE_KEY');
  rename((old) => old.toUpperCase());
  expect([units.find('name', 'UNIT 3;'), units.find('name', 'unit 3;')]).toEqual([4, undefined]);
  world.dropTable('unit');
  const id = world.table('unit', NAMED_UNIT).spawn({ x: 0, y: 0, name: 'UNIT 3;' });
  expect([units.find('name', 'UNIT 3;'), world.table('unit', NAMED_UNIT).find('name', 'UNIT 3;')]).toEqual([
    undefined,
    id,
  ]);
  await world.checkpoint();
  world.validate();
});

test('dropping a cold space takes its entities out of the look-ups', async () => {
  const world = await open(temporaryDirectory());
  const [units, space] = [world.table('unit', NAMED_UNIT), world.space('cave')];
  units.spawnMany({ x: [0, FAR, 2 * FAR], y: 0, name: ['a', 'b', 'c'] }, { space });
  await world.checkpoint();
  space.drop();
  expect(['a', 'b', 'c'].flatMap((name) => units.findAll('name', name))).toEqual([]);
  await world.checkpoint();
  world.validate();
});

test('a reader finds what its checkpoint holds, with the queued commands, until it refreshes', async () => {
  const path = await savedRow();
  const world = await open(path);
  const units = world.table('unit', NAMED_UNIT);
  world.commands.set(1, 'name', 'queued');
  await world.checkpoint();
  const reader = await open(path, { readOnly: true });
  const find = () => ['queued', 'later'].map((name) => reader.table('unit', NAMED_UNIT).find('name', name));
  world.tick();
  units.set(1, 'name', 'later');
  await world.checkpoint();
  expect(find()).toEqual([1, undefined]);
  reader.refresh();
  expect(find()).toEqual([undefined, 1]);
});

test('a damaged look-up is reported, and can be built again', async () => {
  const path = await savedRow();
  const world = await open(path);
  const schema = { ...UNIT, index: ['hp'] } as const;
  world.table('unit', schema);
  await world.close();
  flip(path, Buffer.from(Float64Array.of(7, 0, 8, 8, 0, 9).buffer));

  const damaged = await open(path);
  expectError(() => damaged.table('unit', schema).find('hp', 7), 'CORRUPT', 'build it again');
  expectError(() => damaged.despawn(8), 'CORRUPT');
  damaged.table('unit', UNIT);
  expect(damaged.table('unit', schema).find('hp', 7)).toBe(8);
  await damaged.checkpoint();
  damaged.validate();
});
