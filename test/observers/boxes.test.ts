import { World } from 'hinterland';
import { expect, test } from 'vitest';
import { expectError } from '../support/refusals.js';
import { READERS, watch } from './support.js';

function createRow() {
  const world = new World();
  return { world, ids: [...world.table('unit', { shape: 'circle' }).spawnMany({ x: [0, 100, 100], y: [0, 0, 100] })] };
}

test.each(READERS)('configure with a position centres a box there, read by %s', async (reader) => {
  const { world, ids } = createRow();
  const { observer, look } = await watch(reader, world, { box: [-5, -5, 5, 5] });
  observer.configure({ x: 100, y: 0 });
  expect(await look()).toEqual([ids[1]]);
  observer.configure({ y: 100 });
  expect(await look()).toEqual([ids[2]]);
  observer.configure({ x: 0, y: 0, radius: 1 });
  expect(await look()).toEqual([ids[0]]);
});

test('a box is refused where it needs a centre and has none, or is given two', () => {
  const { world, ids } = createRow();
  const observer = world.observe({ box: [50, -Infinity, Infinity, Infinity], maxEnters: 1 });
  expectError(() => observer.moveTo(0, 0), 'INVALID_OPTION', 'Infinity');
  expectError(() => observer.configure({ ranges: [{ radius: 5 }] }), 'INVALID_OPTION', 'centre');
  expectError(() => observer.configure({ box: [0, 0, 1, 1], x: 9, y: 9 }), 'INVALID_OPTION', 'position');
  expect([observer.poll().entered, observer.poll().entered]).toEqual([[ids[1]], [ids[2]]]);
});

test('an endless strip can be moved', () => {
  const { world, ids } = createRow();
  const observer = world.observe({ box: [-Infinity, -5, Infinity, 5] });
  observer.moveTo(0, 100);
  expect(observer.poll().entered).toEqual([ids[2]]);
});
