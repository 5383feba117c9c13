import { setTimeout } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { untyped } from '../support/refusals.js';
import { expectRejection, open, runScript, savedRow } from './support.js';

test('stats describe the last checkpoint that wrote something', async () => {
  const world = await open(await savedRow());
  let now = 100;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  expect(world.stats()).toMatchObject({ checkpoints: 0, failedCheckpoints: 0, lastCheckpoint: undefined });
  world.meta.set('letter', 'x'.repeat(50_000));
  const saving = world.checkpoint();
  await null;
  now = 130;
  await saving;
  now = 500;
  await world.checkpoint();
  const { checkpoints, lastCheckpoint } = world.stats();
  expect(checkpoints).toBe(1);
  expect(lastCheckpoint).toMatchObject({ ageMs: 400, durationMs: 30 });
  expect(lastCheckpoint?.bytes).toBeCloseTo(50_000, -4);
});

test('stats count the checkpoints that fail', async () => {
  const body = `const world = await openWorld(path, { onError() {}, checkpointInterval: Infinity });
    world.meta.set('big', 'x'.repeat(3e6));
    for (const _ of [1, 2]) await assert.rejects(world.checkpoint());
    world.meta.delete('big');
    await world.checkpoint();
    console.log(JSON.stringify(world.stats()));`;
  const { stdout } = runScript(await savedRow(), body, { shell: 'ulimit -f 2000; exec "$@"' });
  expect(JSON.parse(stdout)).toMatchObject({ checkpoints: 1, failedCheckpoints: 2 });
});

test('stats count observers, and their packets and bytes', async () => {
  const world = await open(await savedRow());
  const observers = [1, 500, 900].map((radius) => world.observe({ x: 0, y: 0, radius }));
  const packets = [observers[0].encode(), ...world.encode(observers)];
  await null;
  observers[0].dispose();
  const packetBytes = packets.reduce((sum, { length }) => sum + length, 0);
  expect(world.stats()).toMatchObject({ observers: 2, packets: 4, packetBytes });
});

test('with lockTimeout, a second writer waits for the first, and gets its last writes', async () => {
  const path = await savedRow();
  const first = await open(path);
  await expectRejection(open(path, { lockTimeout: 30 }), 'WORLD_IN_USE');
  const waiting = open(path, { lockTimeout: Infinity });
  await setTimeout(50);
  const id = first.tables[0].spawn({ x: 1, y: 1 });
  await first.close();
  const second = await waiting;
  expect([second.has(id), second.nextId]).toEqual([true, id + 1]);
});

test.each([-1, Number.NaN, '5'])('a lockTimeout of %s is refused', async (lockTimeout) => {
  await expectRejection(open(await savedRow(), { lockTimeout: untyped(lockTimeout) }), 'INVALID_OPTION', 'lockTimeout');
});
