import { World } from 'hinterland';
import { expect, test } from 'vitest';
import { read } from './pages.js';

function pointsAt(...xs: number[]) {
  const world = new World();
  const points = world.table('point', { shape: 'circle', fields: { hp: 'u16' } });
  return { world, points, ids: [...points.spawnMany({ x: xs, y: 0 })] };
}

const fieldsOf = (count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, i) => [`f${i}`, 'u8' as const]));
const nested = (depth: number): unknown => (depth === 0 ? 0 : [nested(depth - 1)]);

test.for<[string, (count: number) => unknown]>([
  ['Fields in a table', (count) => new World().table('t', { shape: 'box', fields: fieldsOf(count) })],
  [
    'Columns in one `update`',
    (count) => {
      const fields = fieldsOf(count);
      new World().table('t', { shape: 'box', fields }).update(Object.keys(fields), () => {});
    },
  ],
  ['Nesting in a `meta` value', (depth) => new World().meta.set('key', nested(depth))],
  ['Planes in `convex`', (count) => new World().query().convex(new Array(count).fill([1, 0, 0]))],
  [
    'A body in an f32 table',
    (radius) =>
      new World({ cellSize: 1 }).table('t', { shape: 'circle', precision: 'f32' }).spawn({ x: 0, y: 0, radius }),
  ],
])('the limit that the reference gives for %s is the real one', ([subject, attempt]) => {
  const limit = Number.parseInt(read('docs/reference.md').split(`| ${subject} | `)[1], 10);
  expect(() => attempt(limit)).not.toThrow();
  expect(() => attempt(limit + 1)).toThrow(expect.objectContaining({ name: 'HinterlandError' }));
});

test('a 2D table is an endless column under 3D aims, but stands at z = 0 under convex', () => {
  const cursor = pointsAt(0).world.query();
  expect(cursor.sphere(0, 0, 99, 1).count()).toBe(1);
  expect(cursor.box3(-1, -1, 50, 1, 1, 60).count()).toBe(1);
  expect(cursor.nearest3(0, 0, 99, 1, 0).count()).toBe(1);
  expect(cursor.ray3(-5, 0, 99, 1, 0, 0).count()).toBe(1);
  expect(cursor.convex([0, 0, 1, -50]).count()).toBe(0);
});

test('closest compares centres, even where nearest compares surfaces', () => {
  const { world, points, ids } = pointsAt(10, 3);
  points.set(ids[0], 'radius', 9);
  expect(world.query().nearest(0, 0, 2).toArray()).toEqual(ids);
  expect(world.query().nearest(0, 0, 2).closest()).toBe(ids[1]);
});

test('fill prefers a field to a computed column of its name, and gives NaN where a table lacks a field', () => {
  const { world } = pointsAt(0);
  world.table('sign', { shape: 'circle', fields: { distance: 'f64' } }).spawn({ x: 3, y: 0, distance: 42 });
  const columns = { distance: [0, 0], hp: [0, 0] };
  world.query().nearest(-1, 0, 2).fill(new Float64Array(2), columns);
  expect(columns).toEqual({ distance: [1, 42], hp: [0, Number.NaN] });
});

test('a failed flush keeps the earlier commands applied and the later ones queued, and drops the bad one', () => {
  const { world, points, ids } = pointsAt(0, 1);
  world.commands.despawn(ids[0]);
  world.commands.spawn(points, { id: 900, x: 0, y: 0 });
  world.commands.despawn(ids[1]);
  points.spawn({ id: 900, x: 5, y: 0 });
  expect(() => world.tick()).toThrow(expect.objectContaining({ code: 'DUPLICATE_ID' }));
  expect([...points]).toEqual([ids[1], 900]);
  world.tick();
  expect([...points]).toEqual([900]);
});
