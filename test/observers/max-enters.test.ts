import { World } from 'hinterland';
import { describe, expect, test } from 'vitest';
import { Client } from '../packets/mirror.js';
import { open, temporaryDirectory } from '../persistence/support.js';
import { times } from '../support/lists.js';
import { READERS, watch } from './support.js';

function createCrowd(size: number, world = new World()) {
  const units = world.table('unit', { shape: 'circle' });
  const crowd = [...units.spawnMany({ x: times(size, (index) => 10 + index / 4), y: 0 })];
  return { world, units, crowd };
}

const around = { x: 0, y: 0, radius: 95 };

describe.each(READERS)('read by %s', (reader) => {
  test.each([20, 1])('a login with maxEnters %i gets everyone in, although nearer shots keep coming', async (cap) => {
    const { world, units, crowd } = createCrowd(cap * 15);
    const [hero, friend] = units.spawnMany({ x: [0, 9000], y: 0 });
    const { look } = await watch(reader, world, { follow: hero, radius: 95, always: [friend], maxEnters: cap });
    let shown: number[] = [];
    // After the first poll, the crowd and two shots wait, and get half of the places.
    for (let tick = 0; tick <= Math.ceil((crowd.length + 2) / Math.ceil(cap / 2)); tick++) {
      units.spawnMany({ x: times(cap, () => 0), y: 0 });
      world.tick();
      const before = shown.length;
      shown = await look();
      expect(shown).toEqual(expect.arrayContaining([hero, friend]));
      expect(shown.length - before).toBe(tick === 0 ? Math.max(cap, 2) : cap);
    }
    expect(shown).toEqual(expect.arrayContaining(crowd));
  });

  test('a respawn, a restore and a reset take nothing away', async () => {
    const { world, units, crowd } = createCrowd(10);
    const { look, reset } = await watch(reader, world, { ...around, maxEnters: 5 });
    await look();
    expect(await look()).toEqual(crowd);
    const snapshot = world.snapshot();
    for (const id of crowd) {
      world.despawn(id);
      units.spawn({ id, x: 50, y: 0 });
    }
    expect(await look()).toEqual(crowd);
    world.restore(snapshot);
    expect(await look()).toEqual(crowd);
    const strangers = [...units.spawnMany({ x: times(8, (index) => index), y: 0 })];
    reset();
    reset();
    expect(await look()).toEqual([...crowd, ...strangers.slice(0, 5)]);
  });
});

test('a migration takes nothing away', async () => {
  const { world, crowd } = createCrowd(10, await open(temporaryDirectory()));
  const client = new Client(world, world.observe({ ...around, maxEnters: 5 }));
  times(2, () => client.sync());
  const stored = world as Awaited<ReturnType<typeof open>>;
  stored.table('unit', { shape: 'sphere' }, { migrate: (row) => ({ ...row, z: 1 }) });
  client.sync();
  expect(client.replica.ids()).toEqual(crowd);
});

test('a near newcomer does not wait behind the queue', () => {
  const { world, units, crowd } = createCrowd(100);
  const observer = world.observe({ ...around, maxEnters: 2 });
  observer.poll();
  const ambusher = units.spawn({ x: 1, y: 0 });
  expect(new Set(observer.poll().entered)).toEqual(new Set([crowd[2], ambusher]));
});

test('strangers get in although always changes at every poll', () => {
  const { world, units, crowd } = createCrowd(3);
  const observer = world.observe({ ...around, maxEnters: 1 });
  for (let tick = 0; tick < 4; tick++) {
    observer.configure({ always: [units.spawn({ x: 9000, y: 0 })] });
    observer.poll();
  }
  expect(observer.visible().slice(0, -1)).toEqual(crowd);
});

test('a poll that is undone keeps the queue, and what was seen before a reset', () => {
  const { world, units, crowd } = createCrowd(10);
  const observer = world.observe({ ...around, maxEnters: 1 });
  times(4, () => observer.poll());
  observer.reset();
  units.spawn({ x: 0, y: 0 });
  expect(() => observer.poll(() => expect.unreachable('the socket is closed'))).toThrow('the socket is closed');
  observer.poll();
  expect(observer.visible()).toEqual(crowd.slice(0, 5));
});

test.each(['x', 'y'] as const)('entities enter nearest first to a row of eyes along %s', (axis) => {
  const world = new World();
  const units = world.table('unit', { shape: 'circle' });
  const at = (along: number) => ({ x: -5000, y: -5000, [axis]: along });
  const eyes = [200, 400, 600].map((along) => units.spawn({ ...at(along), category: 2 }));
  const crowd = [590, 220, 370, 40].map((along) => units.spawn(at(along)));
  const observer = world.observe({ ...at(0), radius: 95, eyes, none: 2, maxEnters: 1 });
  expect(crowd.flatMap(() => observer.poll().entered)).toEqual(crowd);
});
