import { expect, test } from 'vitest';
import { createFixture, describeKinds, type Fixture } from './support/fixture.js';
import { times } from './support/lists.js';
import { contentsOf, errorFrom, expectError, expectRefusal } from './support/refusals.js';

const MAX_BYTES = 2 * 2 ** 20;
const CROWD = 2000;
const MORE_THAN_FITS = 1e6;

/** Repeats a write until it is refused for lack of memory, and returns the index of that attempt. */
function exhaust(write: (index: number) => unknown): number {
  let index = 0;
  const writeAll = () => {
    for (; index < MORE_THAN_FITS; index++) write(index);
  };
  expectError(writeAll, 'OUT_OF_MEMORY', MAX_BYTES);
  return index;
}

/** A crowd in one cell, then loners in a cell each until no more fit. */
function fill(fixture: Fixture) {
  const crowd = fixture.scatter(CROWD, 8);
  const loners: number[] = [];
  const refusedAt = exhaust((i) => loners.push(fixture.add(i * 64, 1000)));
  const makeRoom = () => {
    for (const id of loners) expect(fixture.world.despawn(id)).toBe(true);
    fixture.world.tick();
    fixture.world.validate();
  };
  return { ...fixture, crowd, loners, refusedAt, makeRoom };
}

describeKinds(({ setUp, xColumns }) => {
  const full = () => fill(setUp({ maxBytes: MAX_BYTES }));

  test('a full world refuses a spawn, still answers and ticks, and takes it after despawns', () => {
    const { world, query, add, crowd, loners, refusedAt, makeRoom } = full();
    expectRefusal(world, () => add(refusedAt * 64, 1000), 'OUT_OF_MEMORY');
    expect(world.stats().reservedBytes).toBeLessThanOrEqual(MAX_BYTES);
    world.tick();
    expect(query.box(0, 0, 8, 8).toArray()).toEqual(crowd);
    expect(query.nearest(0, 1000, Infinity).count()).toBe(crowd.length + loners.length);
    expect(query.ray(-1, 1000, 1, 0).toArray()).toEqual(loners);
    makeRoom();
    expect(add(refusedAt * 64, 1000)).toBe(crowd.length + loners.length + 1);
  });

  test('a spawnMany that does not fit spawns nothing and keeps no memory', () => {
    const { world, table, at, add } = setUp({ maxBytes: MAX_BYTES });
    const first = add(0, 0);
    const spread = (count: number) => {
      const xs = Float64Array.from({ length: count }, (_, i) => i * 64);
      return { ...at(0, 0), ...Object.fromEntries(xColumns.map((name) => [name, xs])), name: 'recruit' };
    };
    for (const count of [200_000, 20_000, 20_000])
      expectRefusal(world, () => table.spawnMany(spread(count)), 'OUT_OF_MEMORY');
    expect(table.spawnMany(spread(500))[0]).toBe(first + 1);
  });

  test('a move that needs a new cell is refused, and the entity stays where it was', () => {
    const { world, query, crowd, makeRoom } = full();
    const index = exhaust((i) => world.move(crowd[i], i * 64, -1000));
    expectRefusal(world, () => world.move(crowd[index], index * 64, -1000), 'OUT_OF_MEMORY');
    const rest = crowd.slice(index);
    const scatterRest = () =>
      world.moveMany(
        rest,
        rest.map((id) => id * 64),
        rest.map(() => -2000),
      );
    expectRefusal(world, scatterRest, 'OUT_OF_MEMORY');
    expect(query.box(0, 0, 8, 8).toArray()).toEqual(rest);
    makeRoom();
    world.move(crowd[index], 0, -3000);
    expect(query.circle(0, -3000, 0).toArray()).toEqual([crowd[index]]);
  });

  test('an update that does not fit keeps its earlier batches and discards the last', () => {
    const { world, table, query, crowd } = full();
    let beforeBatch = contentsOf(world);
    const error = errorFrom(() =>
      query.box(0, 0, 8, 8).update([...xColumns, 'hp'], (batch) => {
        beforeBatch = contentsOf(world);
        for (let i = 0; i < batch.count; i++) {
          batch.hp[i] = 1;
          for (const name of xColumns) batch[name][i] = -64 * batch.id[i];
        }
      }),
    );
    expect(error.code).toBe('OUT_OF_MEMORY');
    expect(contentsOf(world)).toEqual(beforeBatch);
    world.validate();
    table.set(crowd[0], 'hp', 7);
    expect(table.get(crowd[0], 'hp')).toBe(7);
  });
});

test('a string that does not fit is refused with the rest of its write, and the old one stays', () => {
  const fixture = createFixture('circle', 'f64', { maxBytes: MAX_BYTES });
  const id = fixture.add(0, 0, 0, { name: 'short' });
  const { world, table, add, makeRoom } = fill(fixture);
  const name = 'n'.repeat(100_000);
  expectRefusal(world, () => table.set(id, 'name', name), 'OUT_OF_MEMORY', MAX_BYTES);
  expectRefusal(world, () => table.set(id, { x: 3, hp: 9, name }), 'OUT_OF_MEMORY');
  expectRefusal(world, () => add(0, 0, 0, { name }), 'OUT_OF_MEMORY');
  makeRoom();
  table.set(id, 'name', name);
  expect(table.get(id, 'name')).toBe(name);
});

test('memory is reused: steady churn never fills a world', () => {
  const { world, table, add } = createFixture('circle', 'f64', { maxBytes: MAX_BYTES });
  for (let round = 0; round < 300; round++) {
    const ids = times(500, (i) => add(i * 5, round * 100, 0, { name: 'n'.repeat(i) }));
    for (const id of ids) table.set(id, 'name', 'm'.repeat(round));
    if (round % 3 === 0) world.clear();
    else for (const id of ids) world.despawn(id);
    world.tick();
  }
  expect(world.stats()).toMatchObject({ entities: 0, cells: 0, clusters: 0 });
});
