import { World } from 'hinterland';
import { expect, test } from 'vitest';
import { FAR, open, temporaryDirectory, UNIT } from './persistence/support.js';

function fill(world: World) {
  const [rats, towns] = [world.table('rat', UNIT), world.table('town', UNIT)];
  const x = Array.from({ length: 300 }, (_, index) => (index % 30) * FAR);
  return { rats, towns, ratIds: [...rats.spawnMany({ x, y: 0, name: 'rat' })], town: towns.spawn({ x: 0, y: 0 }) };
}

test('table.clear despawns that table alone, and observers see it leave', () => {
  const world = new World();
  const { rats, ratIds, town } = fill(world);
  const feed = world.changes();
  feed.poll();
  world.commands.set(ratIds[0], 'hp', 1);
  const queued = world.commands.spawn(rats, { x: 0, y: 0 });

  rats.clear();
  expect(feed.poll().despawned.sort((a, b) => a - b)).toEqual(ratIds);
  expect([rats.size, world.size]).toEqual([0, 1]);
  world.tick();
  expect(world.query().circle(0, 0, Infinity).toArray()).toEqual([town, queued]);
  world.validate();
});

test('table.clear reaches cold entities, and is saved', async () => {
  const path = temporaryDirectory();
  const first = await open(path);
  const { ratIds, town } = fill(first);
  await first.close();

  const second = await open(path);
  second.table('rat', UNIT).clear();
  expect(ratIds.some((id) => second.has(id))).toBe(false);
  await second.close();

  const third = await open(path);
  expect(third.query().circle(0, 0, Infinity).toArray()).toEqual([town]);
  third.validate();
});

test.each(['in memory', 'resident', 'cold'])(
  'a cursor goes on after table.clear of a table that is %s',
  async (state) => {
    const path = temporaryDirectory();
    const world = state === 'in memory' ? new World() : await open(path);
    const { rats, towns, town } = fill(world);
    const others = towns.spawnMany({ x: [FAR, 20 * FAR], y: 0 });
    if (state === 'cold' && 'checkpoint' in world) {
      await world.checkpoint();
      expect(world.stats().coldCells).toBeGreaterThan(0);
    }
    const cursor = world.query().circle(0, 0, Infinity);
    cursor.moveNext();
    const first = cursor.current.id;

    rats.clear();
    expect(cursor.toArray()).toEqual([town, ...others].filter((id) => id !== first));
    world.validate();
    if (!('checkpoint' in world)) return;
    await world.close();
    expect((await open(path)).size).toBe(3);
  },
);
