import { expect, test } from 'vitest';
import { CELL_SIZE } from '../support/fixture.js';
import { FAR, open, temporaryDirectory, UNIT } from './support.js';

test.each([0.001, 0.3, 2.1])('a cold body that reaches %d out of its region is found by its tip', async (overhang) => {
  const path = temporaryDirectory();
  const writer = await open(path);
  const radius = CELL_SIZE / 4;
  const id = writer.table('unit', UNIT).spawn({ x: FAR + radius - overhang, y: CELL_SIZE / 2, radius });
  await writer.close();
  const world = await open(path);
  const tip = FAR - overhang;
  expect(
    world
      .query()
      .circle(tip, CELL_SIZE / 2, overhang / 1000)
      .toArray(),
  ).toEqual([id]);
});
