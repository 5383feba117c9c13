import { World } from 'hinterland';
import { expect, test } from 'vitest';
import { open, temporaryDirectory } from './persistence/support.js';

const FIELDS = {
  a: 'i8',
  b: 'u8',
  c: 'i16',
  d: 'u16',
  e: 'i32',
  f: 'u32',
  g: 'f32',
  h: 'f64',
  name: 'string',
} as const;

test.each([1, 7, 100, 5000])('fill gives every column of every table as get does, %i hits at a time', (length) => {
  const world = new World({ cellSize: 64 });
  const tables = [
    world.table('wide', { shape: 'circle', fields: FIELDS }),
    world.table('narrow', { shape: 'circle', precision: 'f32', fields: FIELDS }),
  ];
  const bare = world.table('bare', { shape: 'circle' });
  for (let n = 0; n < 3000; n++) {
    const place = { x: 1e6 + ((n * 37) % 500) + 0.25, y: -((n * 91) % 300), radius: n % 3 };
    const values = {
      a: -(n % 128),
      b: n % 256,
      c: -n,
      d: 65535 - n,
      e: -n * 1e5,
      f: 2 ** 32 - 1 - n,
      g: n / 4,
      h: n / 7,
    };
    if (n % 5 === 0) bare.spawn(place);
    else tables[n % 2].spawn({ ...place, ...values, name: `unit ${n}` });
  }
  const names = ['x', 'y', 'radius', 'category', ...Object.keys(FIELDS)];
  const columns = Object.fromEntries(
    names.map((name, index) => [
      name,
      name === 'name' || index % 4 === 1 ? new Array(length) : new Float64Array(length),
    ]),
  );
  const ids = new Float64Array(length);
  const cursor = world.query().circle(1e6 + 250, -150, 240);
  const rows = [];
  for (let count = cursor.fill(ids, columns); count > 0; count = cursor.fill(ids, columns)) {
    for (let at = 0; at < count; at++) rows.push([ids[at], ...names.map((name) => columns[name][at])]);
  }
  const expected = cursor
    .circle(1e6 + 250, -150, 240)
    .toArray()
    .map((id) => [id, ...names.map((name) => world.tableOf(id)?.get(id)?.[name] ?? Number.NaN)]);
  expect(expected.length).toBeGreaterThan(2000);
  expect(rows.sort((a, b) => a[0] - b[0])).toEqual(expected);
});

test('a cursor fills the right column after its table is upgraded', async () => {
  const world = await open(temporaryDirectory());
  world.table('unit', { shape: 'circle', fields: { hp: 'u8' } }).spawn({ x: 0, y: 0, hp: 7 });
  const cursor = world.query();
  const [ids, hp] = [new Float64Array(1), new Float64Array(1)];
  cursor.circle(0, 0, 1).fill(ids, { hp });
  world.table('unit', { shape: 'circle', fields: { gold: 'f64', hp: 'u32' } }).set(ids[0], { hp: 70_000, gold: 0.1 });
  cursor.circle(0, 0, 1).fill(ids, { hp });
  expect(hp[0]).toBe(70_000);
});

test('toArray sorts ids that lie in bunches far apart', () => {
  const world = new World();
  const id = Array.from({ length: 3000 }, (_, n) => 2 ** (n % 52) + 4096 * (n % 52) + ((n * 7919) % 4096));
  const unique = [...new Set(id)];
  world.table('unit', { shape: 'circle' }).spawnMany({ id: unique, x: unique.map((_, n) => (n * 31) % 977), y: 0 });
  expect(world.query().box(0, 0, 977, 0).toArray()).toEqual(unique.sort((a, b) => a - b));
});
