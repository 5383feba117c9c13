// Reads that come straight after a write, with no call between them that would bring the world up to date.
import { World } from 'hinterland';
import { expect, test } from 'vitest';
import { times } from './support/lists.js';

const FAR = 5000;

function crowdedWorld() {
  const world = new World();
  const units = world.table('unit', { shape: 'circle' });
  const ids = [...units.spawnMany({ x: times(100, (index) => index), y: 0 })];
  return { world, units, ids, cursor: world.query() };
}

test('convex finds an entity that has just moved beyond all the others', () => {
  const { world, ids, cursor } = crowdedWorld();
  world.move(ids[0], FAR, FAR);
  expect(cursor.convex([]).toArray()).toEqual(ids);
});

test('convex finds entities that have just been spawned beyond all the others', () => {
  const { units, ids, cursor } = crowdedWorld();
  const newcomers = times(5, (index) => units.spawn({ x: FAR * (index + 1), y: FAR }));
  expect(cursor.convex([]).toArray()).toEqual([...ids, ...newcomers]);
});

test.each(['nearest', 'ray'])('%s keeps a hit that is moved to exactly maxDistance, and none beyond', (kind) => {
  const world = new World();
  const [first, atLimit, beyond] = world.table('unit', { shape: 'circle' }).spawnMany({ x: [1, 2, 3], y: 0 });
  const cursor = kind === 'ray' ? world.query().ray(0, 0, 1, 0, 10) : world.query().nearest(0, 0, 3, 10);
  cursor.moveNext();
  expect(cursor.current.id).toBe(first);
  world.move(atLimit, 10, 0);
  world.move(beyond, 10 + 2 ** -40, 0);
  expect(cursor.toArray()).toEqual([atLimit]);
});
