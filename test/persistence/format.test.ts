import { cpSync } from 'node:fs';
import { World } from 'hinterland';
import { expect, test } from 'vitest';
import { contentsOf } from '../support/refusals.js';
import { FIXTURE_CELL_SIZE, fillFixture, UPGRADED } from './fixture-world.js';
import { open, temporaryDirectory } from './support.js';

test('a world that was saved in format 1 opens with everything in it, and can be written', async () => {
  const path = temporaryDirectory();
  cpSync(new URL('fixtures/format-1', import.meta.url), path, { recursive: true });
  const expected = new World({ cellSize: FIXTURE_CELL_SIZE });
  fillFixture(expected, UPGRADED[1]);
  const saved = await open(path, { cellSize: undefined });
  saved.validate();
  expect(saved.tables.map(({ schema }) => schema)).toEqual(expected.tables.map(({ schema }) => schema));
  expect(contentsOf(saved)).toEqual(contentsOf(expected));

  for (const world of [saved, expected]) {
    world.move(1, 205, 5);
    world.table('crowd', UPGRADED[1]).spawn({ x: 205, y: 5, gold: 1 });
  }
  await saved.close();
  const reopened = await open(path);
  reopened.validate();
  expect(contentsOf(reopened)).toEqual(contentsOf(expected));
});
