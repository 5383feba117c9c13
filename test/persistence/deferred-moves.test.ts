import { expect, test } from 'vitest';
import { CELL_SIZE } from '../support/fixture.js';
import { expectError } from '../support/refusals.js';
import { FAR, flip, open, savedRow, UNIT } from './support.js';

const REGION = CELL_SIZE * 4;

test('a move into damaged land throws at once, also after moves that need no load', async () => {
  const path = await savedRow();
  flip(path, Buffer.from('unit 5;', 'utf16le'));
  const world = await open(path, { memoryBudget: Infinity });
  const units = world.table('unit', UNIT);
  world.move(1, 1, 1);
  world.move(1, 2, 2);
  expectError(() => world.move(1, 5 * FAR + 1, 1), 'CORRUPT');
  expect(units.get(1, 'x')).toBe(2);
});

test('so does one that is rounded into damaged land', async () => {
  const path = await savedRow();
  flip(path, Buffer.from('unit 5;', 'utf16le'));
  const world = await open(path, { memoryBudget: Infinity });
  const sparks = world.table('spark', { shape: 'circle', precision: 'f32' });
  const id = sparks.spawn({ x: 5 * FAR - REGION + 1, y: 1 });
  world.move(id, 5 * FAR - REGION + 2, 1);
  expectError(() => world.move(id, 5 * FAR - 1e-9, 1), 'CORRUPT');
  expect(sparks.get(id, 'x')).toBe(5 * FAR - REGION + 2);
});

test('moves survive the eviction and the checkpoint that follow them', async () => {
  const path = await savedRow();
  const world = await open(path);
  for (let round = 1; round <= 3; round++) {
    for (let id = 1; id <= 20; id++) {
      world.move(id, (id - 1) * FAR + 1, 1);
      world.move(id, (id - 1) * FAR + round * CELL_SIZE, 1);
      if (round === 2) world.stats();
    }
    await world.checkpoint();
  }
  await world.close({ save: false });
  const units = (await open(path)).table('unit', UNIT);
  for (let id = 1; id <= 20; id++) expect(units.get(id, 'x')).toBe((id - 1) * FAR + 3 * CELL_SIZE);
});

test.each([true, false])('a move is refused once the world is closing, with save: %s', async (save) => {
  const world = await open(await savedRow());
  world.move(1, 1, 1);
  const closing = world.close({ save });
  expectError(() => world.move(1, 2, 2), 'CLOSED');
  await closing;
});

test('a reader that has applied a queued move still refuses one of its own', async () => {
  const path = await savedRow();
  const writer = await open(path);
  writer.commands.move(1, 1, 1);
  await writer.checkpoint();
  const reader = await open(path, { readOnly: true });
  expectError(() => reader.move(1, 2, 2), 'READ_ONLY');
  expect(reader.table('unit', UNIT).get(1, 'x')).toBe(1);
});
