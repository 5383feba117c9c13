import { expect, test } from 'vitest';
import { bodyOf, surfaceDistance } from '../support/bodies.js';
import { describeKinds } from '../support/fixture.js';
import { times } from '../support/lists.js';
import type { Random } from '../support/random.js';

/** On a lattice that every precision stores exactly. */
const within = (random: Random, span: number) => random.integer(-span * 64, span * 64) / 64;

const CROWDS: Record<string, (random: Random, index: number) => number[]> = {
  'an even crowd': (random) => [within(random, 40), within(random, 40)],
  'a crowd on four spots': (random) => [random.pick([-3, 3]), random.pick([-4, 4])],
  'a knot beside a few stragglers': (random, index) =>
    index % 40 === 0 ? [within(random, 8) + 8, within(random, 8) + 8] : [within(random, 1 / 8) - 1, 0],
  'rings that are ever further apart': (random, index) => [2 ** (index % 24), within(random, 2)],
};
const ORIGINS = [
  [0, 0],
  [15.5, 0.25],
  [-1e9, 7],
  [1e25, -1e25],
  [1e200, 0],
];
const COUNTS = [1, 2, 16, 17, 60, 250, 1100, Infinity];

describeKinds(({ setUp, shape }) => {
  test.each(Object.keys(CROWDS))('any number of the nearest come in order from near and far in %s', (name) => {
    const { query, random, at, add } = setUp();
    const entities = times(1200, (index) => {
      const [x, y] = CROWDS[name](random, index);
      const half = random.pick([0, 0, 1 / 64]);
      return { id: add(x, y, half), body: bodyOf(shape, at(x, y, half)) };
    });
    for (const [x, y] of ORIGINS) {
      const inOrder = entities
        .map(({ id, body }) => ({ id, distance: surfaceDistance(body, [x, y]) }))
        .sort((a, b) => a.distance - b.distance || a.id - b.id)
        .map(({ id }) => id);
      for (const k of COUNTS) expect([...query.nearest(x, y, k)], `${k} from ${x}, ${y}`).toEqual(inOrder.slice(0, k));
    }
  });

  test('a ray that is all but parallel to an axis finds a body across a void', () => {
    const { query, scatter, add } = setUp();
    scatter(200, 16);
    const beyond = add(1e6, -5, 1);
    for (const dy of [0, 1e-300, -1e-40, 1e-9]) expect([...query.ray(0, -5, 1, dy)], `dy = ${dy}`).toEqual([beyond]);
  });

  test('a steep ray from too far to measure does not hit what it points past', () => {
    const { query, add } = setUp();
    add(0, 0);
    expect([...query.ray3(1e200, 1e200, 0, -1, -0.15, 1e200)]).toEqual([]);
  });

  test('large bodies that are matched by their centres pair only where those meet', () => {
    const { world, add } = setUp();
    const ids = times(300, (index) => add(index % 20, index / 64, 6));
    const twin = add(7, 7 / 64, 3);
    const pairs: number[][] = [];
    world.query({ match: 'center' }).pairs((a, b) => pairs.push([a, b]));
    expect(pairs).toEqual([[ids[7], twin]]);
  });
});
