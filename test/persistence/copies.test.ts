// Backups and compaction.

import { spawnSync } from 'node:child_process';
import { chmodSync, chownSync, existsSync, lstatSync, readFileSync, renameSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { compactWorld } from 'hinterland/lmdb';
import { describe, expect, test } from 'vitest';
import { contentsOf, expectError, untyped } from '../support/refusals.js';
import { expectRejection, FAR, fileOf, flip, open, runScript, savedRow, temporaryDirectory, UNIT } from './support.js';

const sizeOf = (path: string) => statSync(fileOf(path)).size;
const isPosix = process.platform !== 'win32';

/** A closed world whose file an idle reader has made many times as large as its data. */
async function savedBloated() {
  const path = await savedRow(1000);
  const dataBytes = sizeOf(path);
  const [writer, reader] = [await open(path), await open(path, { readOnly: true })];
  const units = writer.table('unit', UNIT);
  for (let hp = 0; hp < 12; hp++) {
    for (let id = 1; id <= 1000; id++) units.set(id, 'hp', hp);
    await writer.checkpoint();
  }
  const contents = contentsOf(writer);
  await Promise.all([writer.close(), reader.close()]);
  expect(sizeOf(path)).toBeGreaterThan(dataBytes * 8);
  return { path, dataBytes, contents };
}

describe('a backup', () => {
  test('is the size of the data', async () => {
    const { path, dataBytes, contents } = await savedBloated();
    const copy = temporaryDirectory();
    await (await open(path)).backup(copy);
    expect(sizeOf(copy)).toBeLessThan(dataBytes * 1.2);
    expect(contentsOf(await open(copy))).toEqual(contents);
  });

  test('of many batches is one checkpoint, while the writer makes others', async () => {
    const [path, copy] = [await savedRow(3000), temporaryDirectory()];
    const world = await open(path);
    const lore = ['a', 'b', 'c'].map((letter) => letter.repeat(5e6));
    for (const [key, text] of lore.entries()) world.meta.set(`lore ${key}`, text);
    const contents = contentsOf(world);
    let isDone = false;
    const backup = world.backup(copy).finally(() => (isDone = true));
    await world.checkpoint();
    for (let id = 1; !isDone; id++) {
      world.move(id, id * FAR, FAR);
      world.meta.set('lore 2', id);
      await world.checkpoint();
    }
    await backup;
    const restored = await open(copy);
    expect(contentsOf(restored)).toEqual(contents);
    expect(lore.every((text, key) => restored.meta.get(`lore ${key}`) === text)).toBe(true);
  });

  test.skipIf(!isPosix)('can be read by no more users than its world', async () => {
    const [path, copy] = [await savedRow(), temporaryDirectory()];
    chmodSync(fileOf(path), 0o600);
    await (await open(path)).backup(copy);
    expect(statSync(fileOf(copy)).mode & 0o777).toBe(0o600);
  });

  test.skipIf(!isPosix)('rescues what cannot be saved because the file was deleted', async () => {
    const [path, copy] = [await savedRow(), temporaryDirectory()];
    const world = await open(path);
    renameSync(fileOf(await savedRow(1)), fileOf(path));
    world.despawn(1);
    await world.backup(copy);
    expect(contentsOf(await open(copy))).toEqual(contentsOf(world));
    expectError(() => world.despawn(2), 'STORAGE_FAILED', 'deleted or replaced');
  });

  const mounting = ['--map-root-user', '--mount', 'mount', '-t', 'tmpfs', 'none', '/tmp'];
  test.skipIf(spawnSync('unshare', mounting).status !== 0)('rescues what a full disk cannot take', async () => {
    const [path, copy] = [temporaryDirectory(), temporaryDirectory()];
    const body = `const world = await openWorld(path, { memoryBudget: 0, checkpointInterval: 1, onError() {} });
      const units = world.table('unit', UNIT);
      const [gone, kept] = [0, 1e4].map((x) => units.spawn({ x, y: 0 }));
      world.meta.set('old', 1);
      await world.checkpoint();
      units.set(kept, 'name', 'x'.repeat(2e6));
      world.despawn(gone);
      await assert.rejects(world.checkpoint(), { code: 'STORAGE_FAILED' });
      world.meta.delete('old');
      world.meta.set('new', 2);
      await assert.rejects(world.backup(path + '.copy'), { code: 'STORAGE_FAILED' });
      await world.backup(${JSON.stringify(copy)});
      await world.close({ save: false });`;
    const mount = `mount -t tmpfs -o size=1m none "${dirname(path)}" && exec "$@"`;
    const { status, stderr } = runScript(path, body, {
      shell: `exec unshare --map-root-user --mount sh -c '${mount}' sh "$@"`,
    });
    expect(status, stderr).toBe(0);
    const rescued = await open(copy, { cellSize: undefined });
    rescued.validate();
    expect([rescued.has(1), rescued.table('unit', UNIT).get(2, 'name').length]).toEqual([false, 2e6]);
    expect([rescued.meta.get('old'), rescued.meta.get('new')]).toEqual([undefined, 2]);
  });
});

describe('compactWorld', () => {
  test('shrinks a world to its data, which can then be written, and keeps its ids', async () => {
    const { path, dataBytes, contents } = await savedBloated();
    const crashed = await open(path);
    const lost = crashed.table('unit', UNIT).spawn({ x: 0, y: 0 });
    await crashed.close({ save: false });
    const bytesBefore = sizeOf(path);
    expect(await compactWorld(path)).toEqual({ bytesBefore, bytesAfter: sizeOf(path) });
    expect(sizeOf(path)).toBeLessThan(dataBytes * 1.2);
    const world = await open(path);
    expect(contentsOf(world)).toEqual(contents);
    expect(world.table('unit', UNIT).spawn({ x: 0, y: 0 })).toBe(lost + 1);
    await world.checkpoint();
    world.validate();
  });

  test.skipIf(!isPosix)('leaves an open reader its checkpoint', async () => {
    const path = await savedRow();
    const reader = await open(path, { readOnly: true });
    await compactWorld(path);
    const writer = await open(path);
    for (let id = 1; id <= 4; id++) {
      writer.despawn(id);
      await writer.checkpoint();
    }
    expect([reader.has(1), (await open(path, { readOnly: true })).has(1)]).toEqual([true, false]);
    expectError(() => reader.refresh(), 'STORAGE_FAILED', 'open the world again');
  });

  test.skipIf(!isPosix)("keeps the file's owner, permissions and place", async () => {
    const path = await savedRow();
    const target = join(dirname(path), 'elsewhere.mdb');
    renameSync(fileOf(path), target);
    symlinkSync(target, fileOf(path));
    chmodSync(target, 0o660);
    if (process.getuid?.() === 0) chownSync(target, 1234, 5678);
    const { uid, gid, mode } = statSync(target);
    await compactWorld(path);
    expect(statSync(target)).toMatchObject({ uid, gid, mode });
    expect(lstatSync(fileOf(path)).isSymbolicLink()).toBe(true);
    expect((await open(path)).size).toBe(20);
  });

  test('refuses a world that has a writer, is missing or is damaged, and changes nothing', async () => {
    const path = await savedRow();
    const writer = await open(path);
    await expectRejection(compactWorld(path), 'WORLD_IN_USE');
    await writer.close();
    await expectRejection(compactWorld(temporaryDirectory()), 'WORLD_NOT_FOUND');
    await expectRejection(compactWorld(untyped(7)), 'INVALID_OPTION');
    flip(path, Buffer.from('unit 7;', 'utf16le'));
    const before = readFileSync(fileOf(path));
    await expectRejection(compactWorld(path), 'CORRUPT', 'not compacted', 'cells (56, 0)');
    expect(readFileSync(fileOf(path)).equals(before)).toBe(true);
    expect(existsSync(`${fileOf(path)}.new`)).toBe(false);
  });

  test.skipIf(!isPosix).each(['ftruncateSync', 'chownSync', 'renameSync'])(
    'loses nothing if it is killed around %s',
    async (call) => {
      const path = await savedRow(200);
      const reader = await open(path, { readOnly: true });
      const contents = contentsOf(reader);
      for (const first of ['', 'original(...args);']) {
        const body = `import fs from 'node:fs';
          import { syncBuiltinESMExports } from 'node:module';
          import { compactWorld } from 'hinterland/lmdb';
          const original = fs.${call};
          fs.${call} = (...args) => { ${first} process.kill(process.pid, 'SIGKILL'); };
          syncBuiltinESMExports();
          await compactWorld(path);`;
        expect(runScript(path, body).signal).toBe('SIGKILL');
        const world = await open(path);
        world.validate();
        expect(contentsOf(world)).toEqual(contents);
        await world.close();
      }
      await compactWorld(path);
      expect(existsSync(`${fileOf(path)}.new`)).toBe(false);
    },
  );
});
