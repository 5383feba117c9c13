// Observers may name entities that lie on disk, such as friends who are offline.
import type { ObserverOptions } from 'hinterland';
import type { PersistentWorld } from 'hinterland/lmdb';
import { Replica } from 'hinterland/replica';
import { expect, test } from 'vitest';
import { undone } from '../database/support.js';
import { STEALTH } from '../packets/realm.js';
import { times } from '../support/lists.js';
import { untyped } from '../support/refusals.js';
import { workersFor } from '../workers/support.js';
import { FAR, open, savedRow, temporaryDirectory, UNIT } from './support.js';

const PLAYER = {
  shape: 'circle',
  fields: { foe: 'entity', hp: 'u8' },
  replicate: { foe: 'all', hp: 'group' },
} as const;
const HERE = { x: 0, y: 0, radius: 10 };

const loadsOf = (world: PersistentWorld): number => untyped(world).saved.regions.loads;

/** Each friend is parked in a region of its own, and is the foe of a player who stands here. */
async function createFriends() {
  const world = await open(temporaryDirectory());
  const players = world.table('player', PLAYER);
  const friends = times(5, (index) => players.spawn({ x: (index + 1) * FAR, y: 0 }));
  const online = friends.map((foe) => players.spawn({ x: 0, y: 0, foe }));
  for (const id of friends) world.park(id);
  async function evict(): Promise<void> {
    world.tick();
    await world.checkpoint();
    world.stats();
  }
  await evict();
  return { world, players, friends, online, evict };
}

const WAYS_TO_NAME: Record<string, (ids: number[]) => Partial<ObserverOptions>> = {
  always: (always) => ({ always }),
  hide: (hide) => ({ hide }),
  group: (group) => ({ group }),
  eyes: (eyes) => ({ eyes }),
  'an entity field': () => ({ none: STEALTH }),
};

test.each(Object.keys(WAYS_TO_NAME))('parked entities in %s are not loaded for each packet', async (way) => {
  const { world, friends, evict } = await createFriends();
  const options = { ...HERE, ...WAYS_TO_NAME[way](friends) };
  const workers = await workersFor(world, 1);
  const [local, remote] = [world.observe(options), workers.observe(options)];
  const loads: number[] = [];
  for (let tick = 0; tick < 4; tick++) {
    local.encode();
    await world.share(() => workers.encode([remote]));
    await evict();
    loads.push(loadsOf(world));
  }
  expect(loads.slice(1)).toEqual(loads.slice(0, -1));
});

test('what is known of an entity on disk lasts only until it changes', async () => {
  const { world, players, friends, online, evict } = await createFriends();
  const [friend] = friends;
  const options = { ...HERE, none: STEALTH };
  const workers = await workersFor(world, 1);
  const [local, remote] = [world.observe(options), workers.observe(options)];
  const replicas = [new Replica(), new Replica()];
  async function expectFoe(id: number): Promise<void> {
    for (let round = 0; round < 3; round++) {
      await evict();
      const packets = [local.encode(), ...(await world.share(() => workers.encode([remote])))];
      for (const [at, replica] of replicas.entries()) replica.apply(packets[at]);
      expect(replicas.map((replica) => replica.get(online[0])?.foe)).toEqual([id, id]);
    }
  }
  await expectFoe(friend);
  players.set(friend, 'category', STEALTH);
  await expectFoe(0);
  world.despawn(friend);
  await expectFoe(friend);
  const cave = world.space('cave');
  players.spawn({ id: friend, x: FAR, y: 0, category: STEALTH }, { space: cave });
  await expectFoe(0);
  cave.drop();
  await expectFoe(friend);
});

test('a friend who logs in far away is seen, even if that land is evicted before the next poll', async () => {
  const { world, friends, evict } = await createFriends();
  const observer = world.observe({ ...HERE, always: friends });
  observer.poll();
  await evict();
  world.unpark(friends[0]);
  await evict();
  expect(observer.poll().entered).toEqual([friends[0]]);
});

test('an entity on disk is seen again once the drop of its space is undone', async () => {
  const { world, players, evict } = await createFriends();
  const cave = world.space('cave');
  const scout = players.spawn({ x: 0, y: 0 }, { space: cave });
  await evict();
  const observer = world.observe({ ...HERE, eyes: [scout] });
  // With an event waiting, `configure` looks for the observer's eyes.
  world.emit({ x: 0, y: 0, radius: 1 }, 'bang');
  undone(world, () => {
    cave.drop();
    observer.configure({ radius: 11 });
  });
  expect(observer.poll().entered).toContain(scout);
});

test('update and advance load no parked entity, and every other one', async () => {
  const path = await savedRow(6);
  const writer = await open(path);
  for (const id of [1, 2, 3, 4]) writer.park(id);
  await writer.close();
  const world = await open(path, { memoryBudget: 2 ** 26 });
  const units = world.table('unit', UNIT);
  units.update(['hp'], ({ hp }) => void hp.fill(7));
  units.advance({ y: 'hp' }, 1);
  expect(world.stats().coldCells).toBe(4);
  expect([...units].map((id) => units.get(id, 'y'))).toEqual([0, 0, 0, 0, 7, 7]);
});

test('a reader forgets what it knew of an entity on disk when it moves on to a later checkpoint', async () => {
  const path = await savedRow(3);
  const writer = await open(path);
  writer.park(3);
  await writer.checkpoint();
  const reader = await open(path, { readOnly: true });
  const observer = reader.observe({ ...HERE, always: [3] });
  expect(observer.poll().entered).toEqual([1]);
  writer.unpark(3);
  await writer.checkpoint();
  reader.refresh();
  expect(observer.poll().entered).toEqual([3]);
});
