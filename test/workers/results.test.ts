import { World } from 'hinterland';
import { Replica } from 'hinterland/replica';
import { expect, test } from 'vitest';
import { times } from '../support/lists.js';
import { assertSameEvents } from '../support/observer-oracle.js';
import { Random } from '../support/random.js';
import { expectRejection, workersFor } from './support.js';

test("a packet's buffer holds nothing of another observer's packet", async () => {
  const world = new World();
  const ids = world.table('unit', { shape: 'circle' }).spawnMany({ x: [0, 500, 1000], y: 0 });
  const workers = await workersFor(world, 1);
  const cameras = Array.from(ids, (follow) => workers.observe({ follow, radius: 5 }));
  for (const [index, packet] of (await world.share(() => workers.encode(cameras))).entries()) {
    expect(packet.buffer.byteLength).toBe(packet.length);
    const replica = new Replica();
    replica.apply(packet.buffer);
    expect(replica.ids()).toEqual([ids[index]]);
  }
});

test('one huge packet does not make the next job reserve as much for every observer', async () => {
  const world = new World();
  const chests = world.table('chest', { shape: 'circle', fields: { data: 'bytes' }, replicate: ['data'] });
  chests.spawn({ x: 0, y: 0, data: new Uint8Array(2 ** 25) });
  const workers = await workersFor(world, 1);
  await world.share(() => workers.encode([workers.observe({ x: 0, y: 0, radius: 5 })]));
  const far = times(5000, () => workers.observe({ x: 900, y: 0, radius: 5 }));
  const packets = await world.share(() => workers.encode(far));
  expect(packets.map(({ length }) => length)).toEqual(far.map(() => 12));
});

test('the polls of a rejected share are undone', async () => {
  const random = new Random(7);
  const world = new World({ cellSize: 16 });
  const units = world.table('unit', { shape: 'circle' });
  const spot = () => ({ x: random.between(0, 60), y: random.between(0, 60) });
  const ids = times(300, () => units.spawn(spot()));
  const workers = await workersFor(world);
  const views = [Infinity, 5, 20].map((maxEnters) => ({ x: 30, y: 30, radius: 15, leaveRadius: 18, maxEnters }));
  // The twins are polled only when a share succeeds.
  const twins = views.map((view) => world.observe(view));
  const observers = views.map((view) => workers.observe(view));
  const resetOne = () => {
    const index = random.integer(0, views.length - 1);
    for (const observer of [twins[index], observers[index]]) observer.reset();
  };

  for (let tick = 0; tick < 120; tick++) {
    for (const id of random.subset(ids, 0.2)) {
      const { x, y } = spot();
      if (random.chance(0.2) && world.despawn(id)) units.spawn({ id, x, y });
      else world.move(id, x, y);
    }
    world.tick();
    if (random.chance(0.1)) resetOne();
    const polled = random.subset([...views.keys()], 0.8);
    const poll = () => workers.poll(polled.map((index) => observers[index]));
    if (random.chance(0.5)) {
      const events = await world.share(poll);
      for (const [at, index] of polled.entries()) assertSameEvents(events[at], twins[index].poll());
    } else {
      const share = world.share(() => Promise.all([...times(random.integer(1, 3), poll), workers.run('fail')]));
      await expectRejection(share, 'WORKER_FAILED');
    }
  }
});

test('a reset inside a rejected share still holds', async () => {
  const world = new World();
  const id = world.table('unit', { shape: 'circle' }).spawn({ x: 0, y: 0 });
  const workers = await workersFor(world, 1);
  const observer = workers.observe({ x: 0, y: 0, radius: 5 });
  await world.share(() => workers.poll([observer]));
  const share = world.share(async () => {
    await workers.poll([observer]);
    observer.reset();
    await workers.poll([observer]);
    await workers.run('fail');
  });
  await expectRejection(share, 'WORKER_FAILED');
  const [events] = await world.share(() => workers.poll([observer]));
  assertSameEvents(events, { entered: [id], left: [], changed: [] });
});
