// A write that is refused half-way must give back what it had already taken: a lane in another cell, or a string.
import { World } from 'hinterland';
import { expect, test } from 'vitest';
import { expectRefusal } from './support/refusals.js';

const MAX_BYTES = 2 ** 20;
const TOO_LONG = 'n'.repeat(MAX_BYTES);
const ELSEWHERE = 5000;

function setUp() {
  const world = new World({ cellSize: 16, maxBytes: MAX_BYTES });
  const units = world.table('unit', { shape: 'circle', fields: { name: 'string', story: 'string' } });
  const ids = [units.spawn({ x: 1, y: 1 }), units.spawn({ x: 2, y: 2 })];
  const expectNothingKept = (write: () => unknown, code: string) => {
    expectRefusal(world, write, code);
    const { usedBytes } = world.stats();
    for (let attempt = 0; attempt < 3; attempt++) expectRefusal(world, write, code);
    expect(world.stats()).toMatchObject({ cells: 1, clusters: 1, usedBytes });
  };
  return { world, units, ids, expectNothingKept };
}

test('a spawn or a set whose second string does not fit keeps neither the first nor a new cell', () => {
  const { units, ids, expectNothingKept } = setUp();
  const values = { x: ELSEWHERE, y: 0, name: 'n'.repeat(1000), story: TOO_LONG };
  expectNothingKept(() => units.spawn(values), 'OUT_OF_MEMORY');
  expectNothingKept(() => units.set(ids[0], values), 'OUT_OF_MEMORY');
});

test.each([0, 1])('a bulk move whose row %d is bad keeps no cell for the good row', (badRow) => {
  const { world, units, ids, expectNothingKept } = setUp();
  const xs = ids.map((_, row) => (row === badRow ? Number.NaN : ELSEWHERE));
  expectNothingKept(() => world.moveMany(ids, xs, [0, 0]), 'INVALID_GEOMETRY');
  expectNothingKept(() => units.update(['x'], ({ x }) => x.set(xs)), 'INVALID_GEOMETRY');
});
