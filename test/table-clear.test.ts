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

test.each(['in memory', 'resident', 'cold'])(
  'table.clear empties the look-ups of a table that is %s',
  async (state) => {
    const path = temporaryDirectory();
    const world = state === 'in memory' ? new World() : await open(path);
    const schema = { ...UNIT, unique: ['name'], index: ['hp'] } as const;
    const [rats, towns] = [world.table('rat', schema), world.table('town', schema)];
    const ids = Array.from({ length: 900 }, (_, at) =>
      rats.spawn({ x: (at % 30) * FAR, y: 0, name: `rat ${at}`, hp: 7 }),
    );
    const town = towns.spawn({ x: 0, y: 0, name: 'rat 1' });
    world.park(ids[0]);
    if (state === 'cold' && 'checkpoint' in world) await world.checkpoint();

    const regret = () => {
      rats.clear();
      throw new Error('regret');
    };
    expect(() => world.transaction(regret)).toThrow('regret');
    expect(rats.findAll('hp', 7)).toEqual(ids);
    if (state === 'cold' && 'checkpoint' in world) await world.checkpoint();

    rats.clear();
    expect([rats.find('name', 'rat 0'), rats.findAll('hp', 7), towns.find('name', 'rat 1')]).toEqual([
      undefined,
      [],
      town,
    ]);
    const heir = rats.spawn({ x: 0, y: 0, name: 'rat 1', hp: 7 });
    world.validate();
    if (!('checkpoint' in world)) return;
    await world.close();
    const reopened = await open(path);
    expect(reopened.table('rat', schema).findAll('hp', 7)).toEqual([heir]);
    reopened.validate();
  },
);
