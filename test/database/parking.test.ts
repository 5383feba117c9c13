import { World } from 'hinterland';
import { expect, test } from 'vitest';
import { createRealm } from '../packets/realm.js';
import { everything, FAR, open, savedRow, UNIT } from '../persistence/support.js';
import { describeKinds } from '../support/fixture.js';
import { expectError, expectRefusal } from '../support/refusals.js';
import { workersFor } from '../workers/support.js';
import { undone } from './support.js';

describeKinds(({ setUp }) => {
  test('a parked entity keeps its values, and only queries and bulk writes pass over it', () => {
    const { world, table, add } = setUp();
    const [stays, leaves] = [add(1, 1), add(3.25, 2, 1, { name: 'ada', hp: 2, category: 6 })];
    const [before, hash] = [table.get(leaves), world.hash()];
    expect([world.park(leaves), world.park(leaves), world.unpark(stays)]).toEqual([true, false, false]);
    table.advance({ x: 'hp' }, 1);
    table.update(['hp'], ({ hp }) => void hp.fill(0));
    world.tick();
    world.validate();
    expect(world.hash()).not.toBe(hash);
    expect([everything(world), [...table], table.size, world.space('main').size]).toEqual([
      [stays],
      [stays, leaves],
      2,
      1,
    ]);
    expect([table.get(leaves), world.spaceOf(leaves), world.spaces.length]).toEqual([before, undefined, 1]);
    expect(world.unpark(leaves)).toBe(true);
    expect([everything(world), world.hash()]).toEqual([[stays, leaves], hash]);
  });
});

test('a parked entity leaves every view, and its client gets none of its fields or events', () => {
  const { world, players, spawn, connect } = createRealm();
  const [hero, friend] = [spawn(0), spawn(5)];
  const client = connect({ follow: hero, radius: 10, owns: [hero], eyes: [hero] });
  const feed = world.changes();
  client.sync();
  feed.poll();
  world.park(hero);
  players.set(hero, { gold: 9, x: 500 });
  world.emit({ from: hero }, 'unheard');
  expect(client.hear()).toEqual([['unseen', hero]]);
  expect([client.replica.ids(), feed.poll().despawned]).toEqual([[friend], [hero]]);
  expectError(() => world.observe({ follow: hero, radius: 1 }), 'NO_PLACE', hero);
  world.unpark(hero);
  client.sync();
  expect([...client.replica]).toMatchObject([{ id: hero, x: 500, gold: 9 }]);
  expect([client.replica.spaceOf(hero), feed.poll().spawned]).toEqual(['main', [hero]]);
});

test('a parked entity outlives its space, and what held it goes once it has left', () => {
  const world = new World();
  const units = world.table('unit', UNIT);
  const visit = (name: string) => {
    const space = world.space(name);
    const id = units.spawn({ x: 1, y: 2 }, { space });
    world.park(id);
    space.drop();
    world.tick();
    expectRefusal(world, () => world.unpark(id), 'NO_SUCH_SPACE', name, 'teleport');
    world.teleport(id, { space: world.space('main'), x: 0, y: 0 });
    expect(everything(world)).toEqual([id]);
    world.despawn(id);
    world.tick();
    return world.stats().usedBytes;
  };
  const bytes = Array.from({ length: 40 }, (_, count) => visit(`dungeon ${count}`));
  expect(bytes.at(-1)).toBeLessThanOrEqual(bytes[1]);
});

test('parking is undone, restored, queued, and queued by workers', async () => {
  const world = new World();
  const cave = world.space('cave');
  const id = world.table('unit', UNIT).spawn({ x: 1, y: 2 }, { space: cave });
  const [snapshot, observer] = [world.snapshot(), world.observe({ follow: id, radius: 1 })];
  observer.poll();
  undone(world, () => world.park(id));
  expect([world.spaceOf(id), observer.poll()]).toEqual([cave, { entered: [], left: [], changed: [] }]);
  const workers = await workersFor(world, 1);
  await world.share(() => workers.runOn(0, 'park', id));
  world.commands.move(id, 7, 8);
  world.tick();
  undone(world, () => world.unpark(id));
  expect(await world.share(() => workers.runOn(0, 'call', ['spaceOf', id]))).toBeUndefined();
  world.commands.unpark(id);
  world.tick();
  expect(world.query({ space: cave }).circle(7, 8, 0).toArray()).toEqual([id]);
  world.park(id);
  world.restore(snapshot);
  expect(world.spaceOf(id)).toBe(cave);
  expectError(() => world.park(99), 'NO_SUCH_ENTITY');
});

test('the past has an entity only while it was not parked', () => {
  const world = new World();
  const id = world.table('unit', { shape: 'circle', history: 9 }).spawn({ x: 0, y: 0 });
  for (const step of [() => {}, () => world.park(id), () => {}, () => world.unpark(id)]) {
    step();
    world.tick();
  }
  expect([1, 2, 3, 4].map((tick) => world.query().at(tick).circle(0, 0, 1).count())).toEqual([1, 0, 0, 1]);
});

test('parked entities are saved, evicted and migrated, and so are the commands that park them', async () => {
  const path = await savedRow();
  const world = await open(path);
  for (let id = 1; id <= 18; id++) world.park(id);
  world.commands.park(19);
  world.commands.unpark(2);
  await world.checkpoint();
  await world.close({ save: false });

  const reopened = await open(path);
  const schema = { shape: 'sphere', fields: { name: 'string' }, unique: ['name'] } as const;
  const units = reopened.table('unit', schema, { migrate: (row) => ({ ...row, z: 1 }) });
  await reopened.checkpoint();
  expect(reopened.stats().clusters).toBe(0);
  expect([everything(reopened), units.size]).toEqual([[2, 20], 20]);
  expect(reopened.unpark(units.find('name', 'unit 4;') as number)).toBe(true);
  expect(
    reopened
      .query()
      .sphere(4 * FAR, 0, 1, 0)
      .toArray(),
  ).toEqual([5]);
  reopened.validate();
});

test.each([15, 16, 24])(
  '%i instances a tick, each with a character parked for a moment, leave nothing behind',
  (count) => {
    const world = new World();
    const players = world.table('player', { shape: 'circle' });
    const play = (ticks: number) => {
      for (let tick = 0; tick < ticks; tick++) {
        for (let index = 0; index < count; index++) {
          const space = world.space(`crypt ${world.nextId}`);
          const id = players.spawn({ x: 0, y: 0 }, { space });
          world.park(id);
          space.drop();
          world.despawn(id);
        }
        world.tick();
      }
      return world.stats().usedBytes;
    };
    const before = play(256);
    expect(play(512)).toBeLessThanOrEqual(before);
  },
);
