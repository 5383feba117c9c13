import { rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { compactWorld } from 'hinterland/lmdb';
import { expect, test } from 'vitest';
import { open, savedRow, temporaryDirectory, UNIT } from './support.js';

test.each([0, 6])('no id is issued again after the reservation is cut to %i bytes', async (length) => {
  const path = await savedRow();
  const first = await open(path);
  const lost = first.table('unit', UNIT).spawn({ x: 0, y: 0 });
  await first.close({ save: false });
  truncateSync(join(path, 'reserved-ids'), length);
  expect((await open(path)).table('unit', UNIT).spawn({ x: 0, y: 0 })).toBeGreaterThan(lost);
});

test('no id is issued again when the reservation is deleted after each crash', async () => {
  const path = await savedRow();
  let lost = 0;
  for (let run = 0; run < 3; run++) {
    const world = await open(path);
    const id = world.table('unit', UNIT).spawn({ x: 0, y: 0 });
    expect(id).toBeGreaterThan(lost);
    lost = id;
    await world.close({ save: false });
    rmSync(join(path, 'reserved-ids'));
  }
});

test('a backup has no reservation, and skips no id even if it was read first', async () => {
  const path = temporaryDirectory();
  await (await open(await savedRow())).backup(path);
  await (await open(path, { readOnly: true })).close();
  expect((await open(path)).table('unit', UNIT).spawn({ x: 0, y: 0 })).toBe(21);
});

test('a backup skips no id after it has been compacted', async () => {
  const path = temporaryDirectory();
  await (await open(await savedRow())).backup(path);
  await compactWorld(path);
  expect((await open(path)).nextId).toBe(21);
});
