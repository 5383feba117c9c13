import { describe, expect, test } from 'vitest';
import { createFixture, EVERYWHERE } from '../support/fixture.js';
import { expectError, untyped } from '../support/refusals.js';

function populated() {
  const fixture = createFixture();
  return { ...fixture, ids: fixture.scatter(20, 30) };
}

describe('queries', () => {
  test.each([
    { any: 1.5 },
    { all: NaN },
    { none: 2 ** 32 },
    { match: 'edge' },
    { order: 'distance' },
    { tables: 'unit' },
  ])('the options %o are refused', (options) => {
    expectError(() => populated().world.query(untyped(options)), 'INVALID_OPTION', ...Object.entries(options)[0]);
  });

  test('a misspelt option is refused', () => {
    expectError(() => populated().world.query(untyped({ table: [] })), 'INVALID_OPTION', 'table');
  });

  test.each([
    ['box', [0, 0, 9, 9]],
    ['box3', [0, 0, 0, 9, 9, 9]],
    ['circle', [0, 0, 9]],
    ['sphere', [0, 0, 0, 9]],
    ['nearest', [0, 0, 1, 9]],
    ['nearest3', [0, 0, 0, 1, 9]],
    ['ray', [0, 0, 1, 1, 9, 1]],
    ['ray3', [0, 0, 0, 1, 1, 1, 9, 1]],
  ] as const)('%s refuses NaN in every place, and a missing coordinate', (aim, good) => {
    const { query, ids } = populated();
    const call = (values: unknown[]) => () => Reflect.apply(query[aim], query, values);
    for (const place of good.keys()) expectError(call([...good].with(place, untyped(NaN))), 'INVALID_QUERY', 'NaN');
    expectError(call([0]), 'INVALID_QUERY', 'undefined');
    expect(query.box(...EVERYWHERE).toArray()).toEqual(ids);
  });

  test('circles refuses NaN, and lists of unequal length', () => {
    const { query } = populated();
    expectError(() => query.circles([0, NaN], [0, 0], 1), 'INVALID_QUERY', 'NaN');
    expectError(() => query.circles([0, 0], [0, NaN], 1), 'INVALID_QUERY', 'NaN');
    expectError(() => query.circles([0, 0], [0, 0], [1, NaN]), 'INVALID_QUERY', 'NaN');
    expectError(() => query.circles([0, 0, 0], [0, 0], 1), 'INVALID_QUERY', '0, 0, 0');
    expectError(() => query.circles([0, 0], [0, 0], [1.5]), 'INVALID_QUERY', 1.5);
  });

  test.each([-1, 1.5, -Infinity])('k = %d is refused', (k) => {
    expectError(() => populated().query.nearest(0, 0, k), 'INVALID_QUERY', k);
  });

  test('a zero direction is refused', () => {
    const { query } = populated();
    expectError(() => query.ray(0, 0, 0, 0), 'INVALID_QUERY', 'direction');
    expectError(() => query.ray3(0, 0, 0, 0, -0, 0), 'INVALID_QUERY', 'direction');
  });

  test.each([
    ['five numbers', [1, 0, 0, 0, 1]],
    ['a NaN', [1, 0, 0, NaN]],
    ['a plane of two numbers', [[1, 0]]],
    ['65 planes', Array(65).fill([1, 0, 0, 0])],
    ['no array', undefined],
  ])('convex refuses %s', (_, planes) => {
    expectError(() => populated().query.convex(untyped(planes)), 'INVALID_QUERY', 'plane');
  });

  test('a refused aim leaves the walk where it was', () => {
    const { query, ids } = populated();
    query.box(...EVERYWHERE).moveNext();
    expectError(() => query.circle(0, 0, NaN), 'INVALID_QUERY');
    expect(query.count()).toBe(ids.length - 1);
  });

  test.each(['moveNext', 'count', 'toArray', 'closest', 'moveNextCluster'] as const)(
    '%s needs an aim, and a new one after a tick',
    (drain) => {
      const { world, query, ids } = populated();
      expectError(() => query[drain](), 'INVALID_QUERY', 'aim');
      query.box(...EVERYWHERE).moveNext();
      world.tick();
      expectError(() => query[drain](), 'STALE_CURSOR', 'tick');
      expect(query.box(...EVERYWHERE).toArray()).toEqual(ids);
    },
  );

  test('a tick inside a loop stops the loop with an error', () => {
    const { world, query } = populated();
    expectError(() => Array.from(query.box(...EVERYWHERE), () => world.tick()), 'STALE_CURSOR');
  });

  test('fill refuses a wrong buffer, a short column and an unknown one, and loses no hit', () => {
    const { query, ids } = populated();
    const buffer = new Float64Array(8);
    query.box(...EVERYWHERE);
    expectError(() => query.fill(untyped(new Uint32Array(8))), 'INVALID_QUERY', 'Float64Array');
    expectError(() => query.fill(buffer, { hp: new Float64Array(7) }), 'INVALID_QUERY', 'hp');
    expectError(() => query.fill(buffer, { mana: new Float64Array(8) }), 'UNKNOWN_FIELD', 'mana');
    expectError(() => query.fillClusters(buffer), 'INVALID_QUERY', 9);
    expect(query.toArray()).toEqual(ids);
  });

  test('a hit refuses an unknown field', () => {
    const { query } = populated();
    query.box(...EVERYWHERE).moveNext();
    expectError(() => query.current.get('mana'), 'UNKNOWN_FIELD', 'mana');
  });

  test('cluster drains are refused on nearest and ray', () => {
    const { query } = populated();
    expectError(() => query.nearest(0, 0).moveNextCluster(), 'INVALID_QUERY');
    expectError(() => query.nearest(0, 0).moveNextClusterUnopened(), 'INVALID_QUERY');
    expectError(() => query.ray(0, 0, 1, 1).fillClusters(new Float64Array(90)), 'INVALID_QUERY');
  });

  test('a cluster id that is made up, or whose cluster is gone, is refused', () => {
    const { world, query } = populated();
    query.box(...EVERYWHERE).moveNextCluster();
    const { id } = query.cluster;
    for (const madeUp of [-1, NaN, id + 0.5, 2 ** 31 + 5])
      expectError(() => query.openCluster(madeUp), 'STALE_CLUSTER', madeUp);
    world.clear();
    world.tick();
    expectError(() => query.openCluster(id), 'STALE_CLUSTER', id);
  });
});

describe('observers', () => {
  const good = { x: 0, y: 0, radius: 100 };

  test.each([
    [{ x: NaN }, 'NaN'],
    [{ z: NaN }, 'NaN'],
    [{ radius: -1 }, -1],
    [{ radius: NaN }, 'NaN'],
    [{ leaveRadius: 99 }, 99],
    [{ maxEnters: -1 }, -1],
    [{ maxEnters: 1.5 }, 1.5],
    [{ any: 0.5 }, 0.5],
    [{ always: [1.5] }, 1.5],
    [{ ranges: [{ radius: -7 }] }, -7],
    [{ ranges: [{ radius: 7, raduis: 7 }] }, 'raduis'],
    [{ ranges: [{ radius: 7, none: 0.5 }] }, 0.5],
    [{ leaveradius: 120 }, 'leaveradius'],
  ])('the options %o are refused, by observe and by configure', (bad, mention) => {
    const { world, ids } = populated();
    expectError(() => world.observe(untyped({ ...good, ...bad })), 'INVALID_OPTION', mention);
    const observer = world.observe(good);
    expectError(() => observer.configure(untyped({ none: 1, ...bad })), 'INVALID_OPTION', mention);
    expect(observer.poll().entered).toHaveLength(ids.length);
  });

  test('an observer needs a place and a size', () => {
    const { world } = populated();
    expectError(() => world.observe(untyped({ radius: 5 })), 'INVALID_OPTION', 'x');
    expectError(() => world.observe(untyped({ x: 0, y: 0 })), 'INVALID_OPTION', 'radius');
    expectError(() => world.observe(good).moveTo(0, NaN), 'INVALID_OPTION', 'NaN');
  });

  test('a disposed observer refuses to work, and may be disposed again', () => {
    const observer = populated().world.observe(good);
    observer.dispose();
    observer.dispose();
    const calls = [
      () => observer.poll(),
      () => observer.moveTo(1, 1),
      () => observer.configure(good),
      () => observer.reset(),
    ];
    for (const call of calls) expectError(call, 'OBSERVER_STATE', 'disposed');
  });
});
