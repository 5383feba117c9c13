import { World } from 'hinterland';
import { expect, test } from 'vitest';
import { createFixture, describeKinds } from '../support/fixture.js';
import { times } from '../support/lists.js';
import { Random } from '../support/random.js';

const FIELDS = {
  i8: 'i8',
  u16: 'u16',
  u32: 'u32',
  f32: 'f32',
  f64: 'f64',
  flag: 'bool',
  target: 'entity',
  text: 'string',
  data: 'bytes',
} as const;

function hashOf(build: (world: World) => unknown): string {
  const world = new World();
  build(world);
  return world.hash();
}

const withRow = (values: object) =>
  hashOf((world) => world.table('unit', { shape: 'circle', fields: FIELDS }).spawn({ x: 1, y: 2, ...values }));
const withMeta = (value: unknown) => hashOf((world) => world.meta.set('key', value));
const expectDistinct = (hashes: string[]) => expect(new Set(hashes).size).toBe(hashes.length);

describeKinds(({ setUp }) => {
  test('the hash is the same whatever the layout and the history', () => {
    const random = new Random(3);
    const rows = times(600, (i) => ({ id: i + 1, x: random.integer(0, 99), y: random.integer(0, 99), name: `n${i}` }));
    const [tidy, messy] = [setUp(), setUp({ cellSize: 64, repair: 5 })];
    for (const { id, x, y, name } of rows) tidy.add(x, y, 1, { id, name });
    for (const { id } of random.shuffled(rows)) messy.add(-500, 0, 1, { id, name: 'a longer name', hp: 9 });
    for (const { id, x, y, name } of random.shuffled(rows)) messy.table.set(id, { ...messy.at(x, y, 1), name, hp: 0 });
    messy.world.tick();
    expect(messy.world.hash()).toBe(tidy.world.hash());
  });
});

test('the order of tables, fields and meta keys does not count, nor does an empty table', () => {
  const forwards = hashOf((world) => {
    world.table('a', { shape: 'circle', fields: { hp: 'u8', mp: 'u8' } }).spawn({ id: 1, x: 0, y: 0, hp: 1, mp: 2 });
    world.table('b', { shape: 'circle' }).spawn({ id: 2, x: 0, y: 0 });
    world.meta.set('first', { p: 1, q: 2 });
    world.meta.set('second', 2);
  });
  const backwards = hashOf((world) => {
    world.meta.set('second', 2);
    world.meta.set('first', { q: 2, p: 1 });
    world.table('unused', { shape: 'box' });
    world.table('b', { shape: 'circle' }).spawn({ id: 2, x: 0, y: 0 });
    world.table('a', { shape: 'circle', fields: { mp: 'u8', hp: 'u8' } }).spawn({ id: 1, x: 0, y: 0, hp: 1, mp: 2 });
  });
  expect(backwards).toBe(forwards);
  expect(forwards).toMatch(/^[0-9a-f]{16}$/);
});

test('every value of an entity counts, to the last bit', () => {
  const changes = [
    ...[{}, { x: 1 + 2 ** -52 }, { x: 2, y: 1 }, { radius: 1 }, { category: 2 }, { id: 2 }, { i8: -1 }, { u16: 1 }],
    ...[{ u32: 1 }, { f32: 1 }, { f64: 1 }, { f64: -0 }, { f64: Number.NaN }, { flag: true }, { target: 2 ** 40 }],
    ...[{ text: 'a' }, { text: 'a\0' }, { text: '\ud800' }, { text: '\ud801' }],
    ...[[0], [0, 0], [97, 0], [1, 2, 3, 4, 5], [1, 2, 3, 4, 6]].map((bytes) => ({ data: Uint8Array.from(bytes) })),
  ];
  expectDistinct(changes.map(withRow));
});

test('the table of an entity, the id counter, and which entity has which value all count', () => {
  const units = (name: string, x: number[]) => (world: World) =>
    world.table(name, { shape: 'circle' }).spawnMany({ x, y: 0 });
  const withOneGone = (world: World) => world.despawn(units('a', [1, 2, 3])(world)[2]);
  expectDistinct([units('a', [1, 2]), units('b', [1, 2]), units('a', [2, 1]), withOneGone].map(hashOf));
});

test('every NaN hashes alike', () => {
  const oddNaN = new Float64Array(new BigUint64Array([0xfff8_0000_dead_beefn]).buffer);
  const written = (values: Float64Array) =>
    hashOf((world) => {
      const table = world.table('unit', { shape: 'circle', fields: { f32: 'f32', f64: 'f64' } });
      table.spawn({ x: 0, y: 0 });
      table.update(['f32', 'f64'], ({ f32, f64 }) => {
        f32.set(values);
        f64.set(values);
      });
      world.meta.set('key', values[0]);
    });
  expect(written(oddNaN)).toBe(written(Float64Array.of(Number.NaN)));
});

test('meta counts by its data, not by how V8 holds it', () => {
  const values = [1, '1', 1n, true, 'true', null, 'null', [], {}, [[]], [1, 2], [[1], 2], [2, 1], { a: 1 }, [['a', 1]]];
  expectDistinct([...values, Uint8Array.of(1), [1]].map(withMeta));
  expect(withMeta('竜 a string that V8 keeps in two bytes'.slice(2))).toBe(
    withMeta('a string that V8 keeps in two bytes'),
  );
  expect(withMeta([0.5, 3].slice(1))).toBe(withMeta([3]));
  expect(hashOf((world) => world.meta.set('other', 1))).not.toBe(withMeta(1));
});

test('small changes flip about half of the bits, and never collide', () => {
  const { world, table, scatter } = createFixture();
  const ids = scatter(10, 60);
  const hashes = times(4000, (i) => {
    table.set(ids[i % ids.length], 'hp', i + 1);
    return world.hash();
  });
  expectDistinct(hashes);
  const flips = hashes.slice(1).map((hash, i) => (BigInt(`0x${hash}`) ^ BigInt(`0x${hashes[i]}`)).toString(2));
  expect(flips.join('').replaceAll('0', '').length / flips.length).toBeCloseTo(32, 0);
});
