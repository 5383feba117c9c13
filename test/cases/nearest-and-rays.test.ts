import { expect, test } from 'vitest';
import { describeKinds } from '../support/fixture.js';
import { times } from '../support/lists.js';

describeKinds(({ setUp, round, dimensions }) => {
  test('k = Infinity with one entity gives one result', () => {
    const { query, add } = setUp();
    const id = add(1e7, -1e7);
    expect(query.nearest(0, 0, Infinity).toArray()).toEqual([id]);
  });

  test('maxDistance is inclusive, and 0 is a distance', () => {
    const { query, add } = setUp();
    const ids = [add(1, 0), add(3, 4), add(6, 8)];
    expect(query.nearest(0, 0, Infinity, 5).toArray()).toEqual(ids.slice(0, 2));
    expect(query.nearest(0, 0, Infinity, 0).toArray()).toEqual([]);
    expect(query.ray(0, 0, 1, 0, 1).toArray()).toEqual([ids[0]]);
    expect(query.ray(0, 0, 1, 0, 0).toArray()).toEqual([]);
  });

  test('nearest goes by the surface, gives one by default, and leaves the exception out before counting', () => {
    const { query, add } = setUp();
    const [self, point, large] = [add(0, 0), add(5, 0), add(-20, 0, 18)];
    expect(query.nearest(0, 0).toArray()).toEqual([self]);
    expect(query.nearest(0, 0, 2).except(self).toArray()).toEqual([large, point]);
    expect(query.nearest(0, 0).toArray()).toEqual([self]);
  });

  test('a ray through thousands of bodies hits all of them, in order', () => {
    const { query, random, add } = setUp();
    const inOrder: number[] = [];
    for (const i of random.shuffled(times(5000, (index) => index))) inOrder[i] = add(i * 3, i * 2, 0.5);
    expect(query.ray(-3, -2, 3, 2).toArray()).toEqual(inOrder);
    expect(query.ray3(15_000, 10_000, 0, -3, -2, 0).toArray()).toEqual(inOrder.toReversed());
  });

  test('a ray measures in world units whatever the length of its direction, and a swept ball arrives sooner', () => {
    const { query, add } = setUp();
    add(50, 0, 2);
    for (const [length, radius, distance] of [
      [1, 0, 48],
      [1e-200, 0, 48],
      [1e200, 0, 48],
      [7, 3, 45],
    ]) {
      expect(query.ray(0, 0, length, 0, Infinity, radius).moveNext(), `direction ${length}`).toBe(true);
      expect(query.current.distance).toBeCloseTo(distance, 9);
      expect(query.current.normalX).toBeCloseTo(-1, 9);
    }
  });

  test.runIf(!round)("a swept ray rounds a box's corners", () => {
    const { query, add } = setUp();
    const id = add(0, 0, 1);
    expect(query.ray(-10, 13.5, 1, -1, Infinity, 1).toArray()).toEqual([]);
    expect(query.ray(-10, 13.4, 1, -1, Infinity, 1).toArray()).toEqual([id]);
  });

  test('a ray that starts inside several bodies hits them at distance 0, by id', () => {
    const { query, add } = setUp();
    const ids = [add(3, 0, 9), add(-20, 0, 30), add(0, 0)];
    const [found, distance] = [new Float64Array(3), new Float64Array(3).fill(-1)];
    expect(query.ray(0, 0, 1, 1).fill(found, { distance })).toBe(3);
    expect([[...found], [...distance]]).toEqual([ids, [0, 0, 0]]);
  });

  test('a vertical ray meets a 2D table at once, as an endless column, and a 3D one at its top', () => {
    const { query, add } = setUp();
    add(0, 0, 2);
    expect(query.ray3(0, 0, 100, 0, 0, -1).moveNext()).toBe(true);
    expect(query.current.distance).toBeCloseTo(dimensions === 2 ? 0 : 98, 9);
    expect(query.ray3(3, 0, 100, 0, 0, -1).count()).toBe(0);
  });

  test.each([0, 2])('the normal where two centres coincide is a unit vector, at half-size %d', (half) => {
    const { query, add } = setUp();
    add(5, 5, half);
    const aims = [
      () => query.circle(5, 5, 1),
      () => query.sphere(5, 5, 0, 0),
      () => query.nearest(5, 5),
      () => query.nearest3(5, 5, 0, 1, Infinity),
      () => query.ray(5, 5, 1, 2),
      () => query.ray3(5, 5, 0, 0, 0, 1, 10, 1),
    ];
    for (const aim of aims) {
      expect(aim().moveNext(), `${aim}`).toBe(true);
      const { normalX, normalY, normalZ, distance } = query.current;
      expect(Math.hypot(normalX, normalY, normalZ), `${aim}`).toBeCloseTo(1, 12);
      expect(distance).toBe(0);
    }
  });
});
