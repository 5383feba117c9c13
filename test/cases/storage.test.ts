import { expect, test } from 'vitest';
import { describeKinds, EVERYWHERE, type Fixture } from '../support/fixture.js';
import { ascending, times } from '../support/lists.js';
import { expectRefusal } from '../support/refusals.js';

/** How many candidates a fixed set of small queries reads. */
function queryCost({ world, query }: Fixture): number {
  const before = world.stats().candidates;
  for (let i = 0; i < 50; i++) query.circle(i * 6, i * 6, 3).count();
  return world.stats().candidates - before;
}

describeKinds(({ setUp, precision, round, xColumns }) => {
  test('an entity that moved and was despawned is at neither place', () => {
    const { world, query, add } = setUp();
    const id = add(0, 0);
    world.move(id, 500, 0);
    world.despawn(id);
    expect([world.size, query.circle(0, 0, 5).count(), query.circle(500, 0, 5).count()]).toEqual([0, 0, 0]);
  });

  test('a NaN body and an inverted one are refused, and 100 good points are still found', () => {
    const { world, query, add, scatter } = setUp();
    const ids = scatter(100, 50);
    expectRefusal(world, () => add(NaN, 0), 'INVALID_GEOMETRY', 'NaN');
    expectRefusal(world, () => add(0, 0, -1), 'INVALID_GEOMETRY', -1);
    expect(query.box(0, 0, 50, 50).toArray()).toEqual(ids);
  });

  test('an entity added after 1,000 were removed is found', () => {
    const { world, query, add, scatter } = setUp();
    for (const id of scatter(1000, 60)) world.despawn(id);
    const id = add(3, 3);
    expect(query.box(0, 0, 60, 60).toArray()).toEqual([id]);
  });

  test('a point on the corner of four cells is found once', () => {
    const { query, add } = setUp();
    const id = add(16, 16);
    expect([...query.box(15, 15, 17, 17)]).toEqual([id]);
  });

  test('four points around the origin are found once each', () => {
    const { query, add } = setUp();
    const ids = [add(1, 1), add(-1, 1), add(1, -1), add(-1, -1)];
    expect(ascending(query.circle(0, 0, 2))).toEqual(ids);
  });

  test('10,000 coincident points are all found by radius 0, and the nearest 3 are the lowest ids', () => {
    const { world, query, add } = setUp();
    const ids = times(10_000, () => add(5, 5));
    for (let round = 0; round < 2; round++) {
      expect(query.circle(5, 5, 0).toArray()).toEqual(ids);
      expect(query.nearest(5, 5, 3).toArray()).toEqual(ids.slice(0, 3));
      world.tick();
    }
  });

  test('a body that overhangs its cell by 0.1 is found from the next cell by every aim', () => {
    const { world, query, add } = setUp();
    const id = add(15, 8, 1.1);
    const aims = [
      () => query.box(16.05, 7, 20, 9),
      () => query.box3(16.05, 7, -1, 20, 9, 1),
      () => query.circle(17, 8, 0.95),
      () => query.sphere(17, 8, 0, 0.95),
      () => query.circles([17, 90], [8, 90], 0.95),
      () => query.convex([1, 0, 0, -16.05, -1, 0, 0, 20]),
      () => query.nearest(17, 8, 1, 0.95),
      () => query.nearest3(17, 8, 0, 1, 0.95),
      () => query.ray(16.05, 1, 0, 1, 14),
      () => query.ray3(16.05, 1, 0, 0, 1, 0, 14),
    ];
    for (const aim of aims) expect(aim().toArray(), `${aim}`).toEqual([id]);
    expect([...world.observe({ x: 17, y: 8, radius: 0.95 }).poll().entered]).toEqual([id]);
  });

  test('a body that ends exactly on a cell border is found from that border', () => {
    const { query, add } = setUp();
    const id = add(14, 8, 2);
    expect(query.box(16, 0, 32, 16).toArray()).toEqual([id]);
    expect(query.circle(16, 8, 0).toArray()).toEqual([id]);
    expect(query.box(16 + 2 ** -48, 0, 32, 16).toArray()).toEqual([]);
  });

  test('points 0.001 apart at x = 2^34 are told apart', () => {
    const { query, add } = setUp();
    const xs = times(5, (i) => 2 ** 34 + i * 0.001);
    const ids = xs.map((x) => add(x, 0));
    expect(xs.map((x) => query.circle(x, 0, 0.0004).toArray())).toEqual(ids.map((id) => [id]));
  });

  test('a query spanning ±1e15 finds three points without visiting the space between', () => {
    const { query, add } = setUp();
    const ids = [add(0, 0), add(-3e10, 5), add(3e10, 3e10)];
    expect(query.box(-1e15, -1e15, 1e15, 1e15).toArray()).toEqual(ids);
    expect(query.sphere(0, 0, 0, 1e15).toArray()).toEqual(ids);
    expect(query.circles([0, 1e15], [0, 0], 1e15).toArray()).toEqual(ids);
    expect(query.nearest(-1e15, 0, 1).toArray()).toEqual([ids[1]]);
    expect(query.ray(-1e15, 0, 1, 0).toArray()).toEqual([ids[0]]);
  });

  test.runIf(precision === 'f64')('a body spanning ±1e15 is found from anywhere', () => {
    const { query, add } = setUp();
    const points = [add(0, 0), add(-3e10, 5), add(3e10, 3e10)];
    const giant = add(0, 0, 1e15);
    expect(query.circle(9e14, 0, 1).toArray()).toEqual([giant]);
    expect(query.box(-1, -1, 1, 1).toArray()).toEqual([points[0], giant]);
    expect(query.nearest(1e9, 1e9).toArray()).toEqual([giant]);
    const pairs: number[][] = [];
    query.pairs((a, b) => pairs.push([a, b]));
    expect(pairs).toEqual(points.map((id) => [id, giant]));
  });

  test('after a giant and a teleport are gone, queries are as cheap as before', () => {
    const fixture = setUp();
    const { world, add, scatter } = fixture;
    const [traveller] = scatter(3000, 300);
    const settle = () => times(30, () => world.tick());
    settle();
    const [cost, reach] = [queryCost(fixture), world.stats().reachCells];
    const giant = add(150, 150, precision === 'f64' ? 1e6 : 90);
    world.move(traveller, 1e9, -1e9);
    world.tick();
    world.despawn(giant);
    world.despawn(traveller);
    settle();
    expect(cost).toBeGreaterThan(0);
    expect(queryCost(fixture)).toBeLessThanOrEqual(cost * 1.1);
    expect(world.stats().reachCells).toBeLessThanOrEqual(reach);
    expect(world.stats().oversizedClusters).toBe(0);
  });

  test.each([
    ['out of a cell and back', [40, 8]],
    ['across two borders', [24, 40]],
  ])('an entity that goes %s in one tick is once at its last position', (_, path) => {
    const { world, query, add } = setUp();
    const id = add(8, 8);
    for (const x of path) world.move(id, x, 8);
    world.tick();
    expect([...query.box(...EVERYWHERE)]).toEqual([id]);
    expect([...query.circle(path[1], 8, 0)]).toEqual([id]);
  });

  test('the index keeps up with bodies that only ever grow', () => {
    const { world, table, query, at, add } = setUp();
    const ids = times(100, (i) => add(0, i * 200));
    for (let half = 0.25; half <= 90; half += half < 20 ? 0.75 : 5) {
      for (const [i, id] of ids.entries()) table.set(id, round ? { radius: half } : at(0, i * 200, half));
      expect(query.box(half, -Infinity, half + 1, Infinity).toArray()).toEqual(ids);
      expect(query.circle(-half, 200, 0).toArray()).toEqual([ids[1]]);
      world.tick();
    }
    world.validate();
  });

  test.each([0, 1, 2, 3, 7, 63, 64, 65, 500, 'adaptive'] as const)(
    'crossings and repairs lose, double and swap nothing at a budget of %s',
    (repair) => {
      const { world, table, query, random, scatter } = setUp({ repair });
      const ids = scatter(600, 24);
      for (const id of ids) table.set(id, { hp: id, name: `unit ${id}` });
      for (let tick = 0; tick < 12; tick++) {
        const moves = random.subset(ids).map((id) => [id, random.integer(0, 31)]);
        for (const [id, x] of moves) (id % 2 ? world : world.commands).move(id, x, random.integer(0, 15));
        world.tick();
        world.validate();
        expect(moves.map(([id]) => [id, table.get(id, xColumns[0])])).toEqual(moves);
        expect(ascending(query.box(0, 0, 32, 32))).toEqual(ids);
      }
      expect(ids.filter((id) => table.get(id, 'hp') !== id || table.get(id, 'name') !== `unit ${id}`)).toEqual([]);
    },
  );

  test('queries over empty space create no cell', () => {
    const { world, query, add } = setUp();
    add(0, 0);
    const { cells, clusters } = world.stats();
    for (let x = 100; x < 5000; x += 100) {
      expect(query.circle(x, x, 40).count() + query.ray(x, x, 1, 0).count() + query.nearest(x, x, 1, 40).count()).toBe(
        0,
      );
      world.observe({ x, y: x, radius: 40 }).poll();
    }
    expect(world.stats()).toMatchObject({ cells, clusters });
  });

  test('despawning each of 100 hits while walking them makes 100 visits', () => {
    const { world, query, scatter } = setUp();
    const ids = scatter(100, 30);
    const visited: number[] = [];
    for (const id of query.box(0, 0, 30, 30)) {
      visited.push(id);
      world.despawn(id);
    }
    expect(ascending(visited)).toEqual(ids);
    expect(world.size).toBe(0);
  });

  test("a query inside a query's loop leaves both complete", () => {
    const { world, query, scatter } = setUp();
    const ids = scatter(100, 30);
    const inner = world.query();
    const outer: number[] = [];
    for (const id of query.box(0, 0, 30, 30)) {
      outer.push(id);
      expect(ascending(inner.circle(15, 15, 30))).toEqual(ids);
    }
    expect(ascending(outer)).toEqual(ids);
  });
});
