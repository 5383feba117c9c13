import { World } from 'hinterland';
import { expect, test } from 'vitest';
import { FAR, open, savedRow, temporaryDirectory, UNIT } from '../persistence/support.js';
import { expectError } from '../support/refusals.js';

test('a persistent world refuses snapshots', async () => {
  const world = await open(temporaryDirectory());
  expectError(() => world.snapshot(), 'UNSUPPORTED', 'in-memory');
  expectError(() => world.restore(new World().snapshot()), 'UNSUPPORTED', 'in-memory');
});

test('a world on disk has the hash of the same world in memory', async () => {
  const path = await savedRow(20);
  const writer = await open(path);
  writer.meta.set('saved', { gold: 5 });
  await writer.close();

  const [cold, warm] = [await open(path), new World()];
  for (let n = 0; n < 20; n++) warm.table('unit', UNIT).spawn({ x: n * FAR, y: 0, hp: n, name: `unit ${n};` });
  warm.meta.set('saved', { gold: 5 });
  for (const world of [cold, warm]) world.meta.set('unsaved', 1);
  expect(cold.hash()).toBe(warm.hash());
});
