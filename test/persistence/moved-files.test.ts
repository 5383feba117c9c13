import { renameSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { expectRejection, open, savedRow } from './support.js';

test('a world whose directory is moved saves there, and leaves alone the world that takes its path', async () => {
  const path = await savedRow();
  const moved = await open(path);
  renameSync(path, `${path}.old`);
  const successor = await open(path);
  const lore = 'x'.repeat(2 ** 20);
  successor.meta.set('lore', lore);
  await successor.close();

  moved.despawn(1);
  await moved.close();
  expect((await open(path)).meta.get('lore')).toBe(lore);
  expect((await open(`${path}.old`)).size).toBe(19);
});

test('a checkpoint fails once the file has been deleted, and the world stays readable', async () => {
  const path = await savedRow();
  const world = await open(path);
  rmSync(path, { recursive: true });
  world.despawn(1);
  await expectRejection(world.checkpoint(), 'STORAGE_FAILED', 'deleted or replaced');
  expect([world.has(1), world.has(20)]).toEqual([false, true]);
});
