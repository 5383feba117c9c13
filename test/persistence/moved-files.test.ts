import { closeSync, openSync, renameSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { expectRejection, open, runScript, savedRow } from './support.js';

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

test.skipIf(process.platform === 'win32')('a second writer is refused even after writer.lock is deleted', async () => {
  const path = await savedRow();
  const first = await open(path);
  rmSync(join(path, 'writer.lock'));
  await expectRejection(open(path), 'WORLD_IN_USE', path);
  expect(runScript(path, 'await openWorld(path);').stderr).toContain('WORLD_IN_USE');

  first.despawn(1);
  await first.close();
  expect((await open(path)).size).toBe(19);
});

test('this version and 0.2.1 respect the lock of the other', async () => {
  const { tryLock } = createRequire(import.meta.url)('fs-native-extensions');
  const path = await savedRow();
  const world = await open(path);
  const descriptor = openSync(join(path, 'writer.lock'), 'r+');
  expect(tryLock(descriptor)).toBe(false);
  await world.close();
  expect(tryLock(descriptor)).toBe(true);
  await expectRejection(open(path), 'WORLD_IN_USE', path);
  closeSync(descriptor);
});
