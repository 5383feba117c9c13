import { dirname, join } from 'node:path';
import { Replica } from 'hinterland/replica';
import { expect, test } from 'vitest';
import { undone } from '../database/support.js';
import { FAR, flip, open, temporaryDirectory, UNIT } from '../persistence/support.js';
import { CELL_SIZE } from '../support/fixture.js';
import { times } from '../support/lists.js';

const ROW = { x: Array.from({ length: 20 }, (_, index) => index * FAR), y: 0 };

/** A closed world with the same row of units, and one giant, in three spaces; and an empty space. */
async function savedSpaces() {
  const path = temporaryDirectory();
  const world = await open(path);
  const units = world.table('unit', UNIT);
  for (const name of ['main', 'cave', 'attic']) {
    units.spawnMany({ ...ROW, name: `in ${name};` }, { space: world.space(name) });
    units.spawn({ x: 0, y: FAR * 9, radius: CELL_SIZE * 3 }, { space: world.space(name) });
  }
  world.space('empty');
  const hash = world.hash();
  await world.close();
  return { path, hash };
}

const sizesOf = (world) => world.spaces.map(({ name, size }) => `${name} ${size}`);

test('spaces are saved, backed up and migrated with their entities', async () => {
  const { path, hash } = await savedSpaces();
  const copy = join(dirname(path), 'copy');
  await (await open(path)).backup(copy);
  const world = await open(copy);
  expect(sizesOf(world)).toEqual(['main 21', 'cave 21', 'attic 21', 'empty 0']);
  expect(
    world
      .query({ space: world.space('cave') })
      .nearest(FAR, 1)
      .toArray(),
  ).toEqual([23]);
  expect([world.spaceOf(50)?.name, world.hash()]).toEqual(['attic', hash]);
  world.table('unit', { shape: 'circle', version: 1, migrate: (row) => row });
  expect([sizesOf(world), world.spaceOf(50)?.name]).toEqual([['main 21', 'cave 21', 'attic 21', 'empty 0'], 'attic']);
  world.validate();
});

test('a drop reads no page, and its entities stay dead', async () => {
  const { path } = await savedSpaces();
  // Loading any of these pages would now throw CORRUPT.
  flip(path, Buffer.from('in cave;', 'utf16le'));
  const world = await open(path);
  world
    .query({ space: world.space('cave') })
    .circle(0, 0, 1)
    .moveNextClusterUnopened();
  world.space('cave').drop();
  const units = world.table('unit', UNIT);
  units.spawn({ id: 24, x: 0, y: 0 }, { space: world.space('cave') });
  expect([world.has(23), world.size, units.size]).toEqual([false, 43, 43]);
  await world.close();
  const reopened = await open(path);
  expect(sizesOf(reopened)).toEqual(['main 21', 'attic 21', 'empty 0', 'cave 1']);
  expect([reopened.has(23), reopened.has(42), reopened.spaceOf(24)?.name]).toEqual([false, false, 'cave']);
  reopened.validate();
});

test('dropping many spaces at once removes their land, and that of no other', async () => {
  const path = temporaryDirectory();
  const world = await open(path);
  const units = world.table('unit', UNIT);
  const rooms = times(40, (index) => world.space(`room ${index}`));
  for (const space of rooms) units.spawnMany(ROW, { space });
  await world.checkpoint();
  for (const [index, room] of rooms.entries()) if (index % 10 !== 0) room.drop();
  await world.close();
  const reopened = await open(path);
  const counts = reopened.spaces.map((space) =>
    reopened
      .query({ space })
      .circle(0, 0, 20 * FAR)
      .count(),
  );
  expect([counts, reopened.size]).toEqual([[0, 20, 20, 20, 20], 80]);
  reopened.validate();
});

test('a drop that is not saved loses nothing', async () => {
  const { path, hash } = await savedSpaces();
  const world = await open(path);
  world.teleport(1, { space: world.space('cave'), x: 0, y: 0 });
  world.space('cave').drop();
  await world.close({ save: false });
  const reopened = await open(path);
  expect([reopened.size, reopened.spaceOf(1)?.name, reopened.hash() === hash]).toEqual([63, 'main', true]);
});

test('a read-only world follows the spaces of the writer', async () => {
  const { path } = await savedSpaces();
  const writer = await open(path);
  const reader = await open(path, { readOnly: true });
  const [cave, attic] = [reader.space('cave'), reader.space('attic')];
  expect(() => reader.space('cellar')).toThrow(expect.objectContaining({ code: 'READ_ONLY' }));
  expect(() => cave.drop()).toThrow(expect.objectContaining({ code: 'READ_ONLY' }));
  writer.space('cave').drop();
  writer.teleport(1, { space: writer.space('attic'), x: 0, y: 0 });
  writer.commands.teleport(2, { space: writer.space('cave'), x: 0, y: 0 });
  await writer.checkpoint();
  reader.refresh();
  expect(sizesOf(reader)).toEqual(['main 19', 'attic 22', 'empty 0', 'cave 1']);
  expect([cave.isDropped, reader.spaceOf(1) === attic]).toEqual([true, true]);
  reader.validate();
});

test('a read-only world that applied a queued park finds the space that the writer declared next', async () => {
  const { path } = await savedSpaces();
  const writer = await open(path);
  writer.commands.park(1);
  await writer.checkpoint();
  const reader = await open(path, { readOnly: true });
  writer.teleport(2, { space: writer.space('cellar'), x: 0, y: 0 });
  writer.tick();
  await writer.checkpoint();
  reader.refresh();
  expect(sizesOf(reader)).toEqual(['main 19', 'cave 21', 'attic 21', 'empty 0', 'cellar 1']);
  expect([reader.spaceOf(1), reader.spaceOf(2)?.name, reader.hash()]).toEqual([undefined, 'cellar', writer.hash()]);
});

test('teleported entities leave no memory behind once their cold space is dropped', async () => {
  const world = await open(temporaryDirectory(), { memoryBudget: 0 });
  const units = world.table('unit', UNIT);
  const usedBytes: number[] = [];
  for (let round = 0; round < 5; round++) {
    const space = world.space('instance');
    for (const id of units.spawnMany({ x: new Float64Array(3000), y: 0 })) world.teleport(id, { space, x: 0, y: 0 });
    world.tick();
    await world.checkpoint();
    expect(world.stats().clusters).toBe(0);
    space.drop();
    world.tick();
    usedBytes.push(world.stats().usedBytes);
  }
  expect(usedBytes[4]).toBeLessThan(usedBytes[0] + 20_000);
});

test.each(['far from', 'just after'])(
  'teleported entities leave no memory behind when they are evicted %s a write that a client has yet to see',
  async (when) => {
    const world = await open(temporaryDirectory(), { memoryBudget: 0 });
    const units = world.table('unit', UNIT);
    const hero = units.spawn({ x: 0, y: 0 });
    const view = world.observe({ follow: hero, radius: 1 });
    const usedBytes: number[] = [];
    for (let round = 1; round <= 10; round++) {
      view.encode();
      for (const id of units.spawnMany({ x: new Float64Array(1000), y: 5 }))
        world.teleport(id, { x: FAR * round, y: 0 });
      world.tick();
      if (when === 'far from') view.encode();
      world.move(hero, round / 10, 0);
      await world.checkpoint();
      usedBytes.push(world.stats().usedBytes);
    }
    expect(usedBytes[9]).toBeLessThan(usedBytes[2] + 20_000);
  },
);

test('a client that is sent no packet while a teleported entity is evicted still hears of the jump', async () => {
  const world = await open(temporaryDirectory(), { memoryBudget: 0 });
  const id = world.table('unit', UNIT).spawn({ x: 0, y: 0 });
  const view = world.observe({ follow: id, radius: 1 });
  const jumps: boolean[] = [];
  const replica = new Replica({ onChange: (_entity, _table, { teleported }) => jumps.push(teleported) });
  replica.apply(view.encode());
  world.teleport(id, { x: FAR * 9, y: 0 });
  world.tick();
  await world.checkpoint();
  expect(world.stats().clusters).toBe(0);
  replica.apply(view.encode());
  expect(jumps).toEqual([true]);
});

test('a drop in a transaction reads no page, and an undo brings the cold entities back', async () => {
  const { path } = await savedSpaces();
  flip(path, Buffer.from('in cave;', 'utf16le'));
  const world = await open(path);
  const cave = world.space('cave');
  undone(world, () => {
    cave.drop();
    expect([world.has(23), world.size, cave.size]).toEqual([false, 42, 0]);
  });
  expect(sizesOf(world)).toEqual(['main 21', 'cave 21', 'attic 21', 'empty 0']);
  world.transaction(() => cave.drop());
  await world.close();
  const reopened = await open(path);
  expect(sizesOf(reopened)).toEqual(['main 21', 'attic 21', 'empty 0']);
  reopened.validate();
});

test('an id that an undone transaction took from a dropped space returns to its cold entity', async () => {
  const { path, hash } = await savedSpaces();
  const world = await open(path);
  const cave = world.space('cave');
  undone(world, () => {
    cave.drop();
    world.table('unit', UNIT).spawn({ id: 30, x: 0, y: 0 });
  });
  await world.checkpoint();
  world.validate();
  const nearest = world.query({ space: cave }).nearest(FAR * 30, 0);
  expect([world.spaceOf(30), nearest.toArray(), world.hash()]).toEqual([cave, [41], hash]);
});

test.each([
  ['alone', (_world, drop) => drop()],
  ['in a transaction', (world, drop) => world.transaction(drop)],
])('a drop %s takes cold entities out of the look-ups, and loads none', async (_, run) => {
  const path = temporaryDirectory();
  const writer = await open(path);
  const OLD = { shape: 'circle', fields: { note: 'string', name: 'string', guild: 'u8' } } as const;
  const NEW = {
    shape: 'circle',
    fields: { ...OLD.fields, guild: 'u32', rank: 'u8' },
    unique: ['name'],
    index: ['guild', 'rank'],
  } as const;
  const x = times(400, (n) => (n % 4) * FAR + n / 100);
  const columns = { x, y: 0, note: 'n'.repeat(5000), name: times(400, (n) => `name ${n}`), guild: 7 };
  writer.table('member', OLD).spawnMany(columns, { space: writer.space('cave') });
  const stayer = writer.table('member', OLD).spawn({ x: 0, y: 0, name: 'stayer', guild: 7 });
  // The first region is saved anew and then gets a journal. The others keep the old layout.
  for (const id of [1, 5]) {
    writer.table('member', NEW).set(id, { name: `renamed ${id}`, rank: 2 });
    await writer.checkpoint();
  }
  await writer.close();

  // Not even one of the regions would fit.
  const world = await open(path, { maxBytes: 2 ** 19 });
  const members = world.table('member', NEW);
  const found = () => [members.find('name', 'renamed 5'), members.find('name', 'name 6'), members.findAll('rank', 2)];
  undone(world, () => world.space('cave').drop());
  expect([...found(), members.findAll('guild', 7).length]).toEqual([5, 7, [1, 5], 401]);
  run(world, () => world.space('cave').drop());
  expect(found()).toEqual([undefined, undefined, []]);
  expect([members.findAll('guild', 7), members.findAll('rank', 0)]).toEqual([[stayer], [stayer]]);
  await world.checkpoint();
  world.validate();
});
