import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { ascending, times } from '../support/lists.js';
import { contentsOf, expectError, untyped } from '../support/refusals.js';
import { createFlags, expectRejection, setUp } from './support.js';

const SPAWN = ['spawn', 'unit', { x: 0, y: 0 }];

describe('while a world is shared', () => {
  test("the owner's writes throw, and its reads work", async () => {
    const { world, table, query, add } = await setUp(1);
    const id = add(0, 0);
    const [snapshot, hash] = [world.snapshot(), world.hash()];
    await world.share(async () => {
      const writes = [
        () => add(1, 1),
        () => table.spawnMany({ x: [0], y: [0] }),
        () => table.set(id, 'hp', 1),
        () => table.update(['hp'], () => {}),
        () => world.move(id, 1, 1),
        () => world.moveMany([id], [1], [1]),
        () => world.despawn(id),
        () => world.clear(),
        () => world.tick(),
        () => world.commands.flush(),
        () => world.meta.set('key', 1),
        () => world.table('new', { shape: 'box' }),
        () => world.restore(snapshot),
      ];
      for (const write of writes) expectError(write, 'WRITE_LOCKED', 'shared');
      await expectRejection(
        world.share(() => {}),
        'WRITE_LOCKED',
      );
      expectError(writes[0], 'WRITE_LOCKED');
      expect([query.circle(0, 0, 1).toArray(), world.hash()]).toEqual([[id], hash]);
    });
    expect(world.despawn(id)).toBe(true);
  });

  test("a worker's direct writes throw", async () => {
    const { add, runOnFirst } = await setUp(1);
    expect(await runOnFirst('tryWrites', add(0, 0))).toEqual(times(5, () => 'WRITE_LOCKED'));
  });
});

describe('outside a share', () => {
  test('workers take no jobs', async () => {
    const { workers } = await setUp(1);
    for (const call of [() => workers.run('whoAmI'), () => workers.poll([]), () => workers.encode([])]) {
      expectError(call, 'NOT_SHARED');
    }
  });

  test("every one of a worker's calls throws", async () => {
    const { scatter, runOnFirst } = await setUp(1);
    const { flags, release, reached } = createFlags();
    await runOnFirst('stray', scatter(50, 20)[0], flags);
    release();
    await reached();
    expect(await runOnFirst('strayCodes')).toEqual(times(15, () => 'NOT_SHARED'));
  });
});

describe('a share is rejected, and leaves the world whole, when', () => {
  test.each([
    ['a task throws', 'worker 1 threw: out of mana', 'fail', new RangeError('out of mana')],
    ['a task throws what is no error', "'text'", 'fail', 'text'],
    ['a result cannot be cloned', 'cloned', 'uncloneable', undefined],
    ['there is no such task', 'toString', 'toString', undefined],
    ['a worker exits', 'worker 1 exited with code 3', 'exit', undefined],
    ['a worker has an uncaught exception', 'worker 1 died', 'crash', undefined],
  ])('%s', async (_, message, task, argument) => {
    const { world, workers, scatter, add } = await setUp();
    scatter(100, 50);
    const before = contentsOf(world);
    // Catching the failure, or not waiting for it, does not hide it.
    const share = world.share(async () => {
      await workers.runOn(0, 'queue', 0, SPAWN);
      workers.runOn(1, task, argument);
    });
    await expectRejection(share, 'WORKER_FAILED', message);
    world.tick();
    world.validate();
    expect(contentsOf(world)).toEqual(before);
    expect(add(0, 0)).toBe(101);

    const again = world.share(() => workers.run('call', ['has', 101]));
    if (task === 'exit' || task === 'crash') await expectRejection(again, 'WORKER_FAILED', message);
    else expect(await again).toEqual([true, true]);
  });

  test('its callback throws, or is no function, or a call is bad', async () => {
    const { world, workers, runOnFirst } = await setUp(1);
    const share = world.share(async () => {
      await workers.run('queue', 0, SPAWN);
      throw new Error('changed my mind');
    });
    await expect(share).rejects.toThrow('changed my mind');
    await expectRejection(world.share(untyped(7)), 'INVALID_VALUE');
    await expectRejection(
      runOnFirst('call', () => {}),
      'INVALID_VALUE',
      'cloned',
    );
    await expectRejection(
      world.share(() => workers.runOn(1, 'whoAmI')),
      'INVALID_VALUE',
      'thread',
    );
    world.tick();
    expect(world.size).toBe(0);
  });

  test('the workers are closed in the middle of a task', async () => {
    const { workers, add, runOnFirst } = await setUp(1);
    const { flags, reached } = createFlags();
    const rejected = expectRejection(runOnFirst('readUntil', flags), 'CLOSED');
    await reached();
    await Promise.all([workers.close(), rejected]);
    expect(add(0, 0)).toBe(1);
  });

  test('a full world has room for eight threads, whose polls do not disturb each other', async () => {
    const { world, workers, add } = await setUp(8, { maxBytes: 2 ** 18 });
    const ids: number[] = [];
    expectError(() => times(1e5, (index) => ids.push(add(index, 0))), 'OUT_OF_MEMORY');
    const observers = times(8, (index) => workers.observe({ x: index * 100, y: 0, radius: 200 }));
    const first = await world.share(() => workers.poll(observers));
    for (const [index, id] of ids.entries()) world.move(id, index, 0.001);
    const second = await world.share(() => workers.poll(observers));
    for (const [index, { changed, left }] of second.entries()) {
      expect(changed.length).toBeGreaterThan(100);
      expect(ascending([...changed, ...left])).toEqual(ascending([...first[index].entered]));
    }
    expect(world.stats().reservedBytes).toBe(2 ** 18);
  });

  test('a full world has no room for the scratch areas of many threads', async () => {
    const { world, workers, add } = await setUp(12, { maxBytes: 2 ** 18 });
    expectError(() => times(1e5, (index) => add(index, 0)), 'OUT_OF_MEMORY');
    await expectRejection(
      world.share(() => workers.run('whoAmI')),
      'OUT_OF_MEMORY',
      'threads',
    );
    world.validate();
  });
});

test.each(['fail', 'exit'])(
  'after one worker ends by %s, writes throw until the other has stopped reading',
  async (task) => {
    const { world, workers, add } = await setUp();
    const { flags, release, reached } = createFlags();
    let failed: Promise<unknown> = Promise.resolve();
    const share = world.share(() => {
      workers.runOn(0, 'readUntil', flags);
      failed = workers.runOn(1, task);
      return failed;
    });
    await Promise.allSettled([failed, reached()]);
    await sleep(20);
    expectError(() => add(0, 0), 'WRITE_LOCKED');
    release();
    await expectRejection(share, 'WORKER_FAILED');
    expect(add(0, 0)).toBe(1);
  },
);
