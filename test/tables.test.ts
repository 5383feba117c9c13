import { runInNewContext } from 'node:vm';
import { World } from 'hinterland';
import { expect, test } from 'vitest';
import { createFixture, describeKinds, EVERYWHERE } from './support/fixture.js';
import { times } from './support/lists.js';

const fields = { n: 'i32', ratio: 'f32', awake: 'bool', target: 'entity', name: 'string', blob: 'bytes' } as const;
const chests = () => new World().table('chest', { shape: 'circle', fields });

test('a new world is empty, with cells of 256', () => {
  const world = new World();
  expect([world.cellSize, world.size, world.tables]).toEqual([256, 0, []]);
  expect(world.query().nearest(0, 0).toArray()).toEqual([]);
});

test('declaring a table again returns the same one, with or without its defaults spelt out', () => {
  const world = new World();
  const table = world.table('rock', { shape: 'box' });
  expect(world.table('rock', { shape: 'box', precision: 'f64', fields: {} })).toBe(table);
  expect([table.name, table.schema.shape, world.tables.length]).toEqual(['rock', 'box', 1]);
});

test('omitted values are zero or empty, even in a slot that was used before', () => {
  const world = new World();
  const table = world.table('chest', { shape: 'circle', fields });
  table.spawn({ x: 1, y: 2 });
  const used = {
    x: 1,
    y: 2,
    radius: 3,
    category: 6,
    n: 4,
    ratio: 5,
    awake: true,
    target: 1,
    name: 'a',
    blob: Uint8Array.of(1),
  };
  world.despawn(table.spawn(used));
  const id = table.spawn({ x: 1, y: 2 });
  const empty = { n: 0, ratio: 0, awake: false, target: 0, name: '', blob: new Uint8Array(0) };
  expect(table.get(id)).toEqual({ id, x: 1, y: 2, radius: 0, category: 1, ...empty });
});

test('bytes are copied in and out', () => {
  const table = chests();
  const blob = Uint8Array.of(1, 2, 3);
  const id = table.spawn({ x: 0, y: 0, blob });
  blob.fill(9);
  table.get(id, 'blob')?.fill(8);
  expect(table.get(id, 'blob')).toEqual(Uint8Array.of(1, 2, 3));
});

test.each(['🐉 竜', '\ufeffmark', 'nul\0nul', '\udc00 half \ud800'])(
  'string %# comes back as it was written, at any length',
  (part) => {
    const table = chests();
    const id = table.spawn({ x: 0, y: 0 });
    for (const name of [1, 4, 20, 100_000].flatMap((count) => [`${part.repeat(count)}a`, `${part.repeat(count)}b`])) {
      table.set(id, 'name', name);
      expect(table.get(id, 'name')).toBe(name);
    }
  },
);

test('spawnMany takes arrays, typed arrays and one value for all, and an empty load', () => {
  const table = chests();
  const ids = table.spawnMany({ x: [1, 2], y: Int8Array.of(-3, 4), name: 'twin', awake: [true, false], ratio: 0.1 });
  expect([...ids].map((id) => table.get(id))).toMatchObject([
    { x: 1, y: -3, name: 'twin', awake: true, ratio: Math.fround(0.1) },
    { x: 2, y: 4, name: 'twin', awake: false, ratio: Math.fround(0.1) },
  ]);
  expect(table.spawnMany({ x: [], y: [] })).toEqual(new Float64Array(0));
});

test.each([1 << 31, 2 ** 31])('bit 31 written as %d reads as unsigned and filters either way', (category) => {
  const { world, table, add } = createFixture();
  const [id, plain] = [add(0, 0, 0, { category }), add(0, 0)];
  expect(table.get(id, 'category')).toBe(2 ** 31);
  for (const mask of [1 << 31, 2 ** 31]) {
    const found = [{ any: mask }, { all: mask }, { none: mask }].map((filter) =>
      world.query(filter).circle(0, 0, 1).toArray(),
    );
    expect(found).toEqual([[id], [id], [plain]]);
  }
});

test('a cursor and an observer cover tables declared after them', () => {
  const { world, query } = createFixture();
  const observer = world.observe({ x: 0, y: 0, radius: 5 });
  expect(query.box(...EVERYWHERE).count() + observer.poll().entered.length).toBe(0);
  const id = world.table('late', { shape: 'sphere' }).spawn({ x: 0, y: 0, z: 0 });
  expect([query.box(...EVERYWHERE).toArray(), [...observer.poll().entered]]).toEqual([[id], [id]]);
});

test('a table listed twice in a query gives each entity once', () => {
  const { world, table, add } = createFixture();
  const id = add(0, 0);
  expect([...world.query({ tables: [table, table] }).circle(0, 0, 1)]).toEqual([id]);
});

describeKinds(({ setUp }) => {
  test('spawn accepts what get returns, in another world', () => {
    const [source, target] = [setUp(), setUp()];
    const id = source.add(1e9 + 0.1, -0.7, 0.3, { id: 77, hp: 3, name: 'envoy', category: 2 ** 31 });
    expect(target.table.spawn(source.table.get(id) ?? {})).toBe(id);
    expect(target.table.get(id)).toEqual(source.table.get(id));
  });

  test('move keeps the size, and an omitted z', () => {
    const { world, table, at, add } = setUp();
    const id = add(0, 0, 2);
    world.move(id, 500, -500);
    expect(table.get(id)).toMatchObject(at(500, -500, 2));
  });

  test('the last move wins when moveMany names an id twice', () => {
    const { world, table, at, add } = setUp();
    const id = add(0, 0, 2);
    world.moveMany([id, id], [500, 3], [0, 3]);
    expect(table.get(id)).toMatchObject(at(3, 3, 2));
    world.validate();
  });

  test.each(['set', 'move', 'moveMany'])('a %s that changes no position drops no entity from a walk', (call) => {
    const { world, table, query, random, add } = setUp();
    const [xs, ys] = times(2, () => times(1000, () => random.integer(0, 1023) / 64));
    const ids = xs.map((x, i) => add(x, ys[i], i % 2 ? 0 : random.integer(1, 90)));
    query.box(...EVERYWHERE).moveNext();
    if (call === 'moveMany') world.moveMany(ids, xs, ys);
    else if (call === 'move') for (const [i, id] of ids.entries()) world.move(id, xs[i], ys[i]);
    else for (const id of ids) table.set(id, table.get(id) ?? {});
    expect(query.count()).toBe(ids.length - 1);
  });

  test('clear keeps tables and allocations', () => {
    const { world, table, query, add, scatter } = setUp();
    scatter(3000, 300);
    const { reservedBytes } = world.stats();
    world.clear();
    expect(world.stats()).toMatchObject({ entities: 0, tables: 1, reservedBytes });
    const id = add(5, 5);
    expect([[...table], query.box(...EVERYWHERE).toArray()]).toEqual([[id], [id]]);
  });

  test('clear in the middle of a walk ends it', () => {
    const { world, query, scatter } = setUp();
    scatter(200, 40);
    query.box(...EVERYWHERE).moveNext();
    world.clear();
    scatter(200, 40);
    expect(query.toArray()).toEqual([]);
  });
});

test("bytes from another JavaScript context, such as a Buffer in Jest's sandbox, are accepted and copied", () => {
  const world = new World();
  const table = world.table('chest', { shape: 'circle', fields });
  const blob: Uint8Array = runInNewContext('Uint8Array.of(7, 8)');
  const ids = [
    table.spawn({ x: 0, y: 0, blob }),
    ...table.spawnMany({ x: [1, 2], y: 0, blob }),
    world.commands.spawn(table, { x: 3, y: 0, blob }),
  ];
  world.meta.set('key', { blob });
  blob.fill(0);
  world.tick();
  expect(ids.map((id) => table.get(id, 'blob'))).toEqual(times(4, () => Uint8Array.of(7, 8)));
  expect(world.meta.get('key')).toEqual({ blob: Uint8Array.of(7, 8) });
});
