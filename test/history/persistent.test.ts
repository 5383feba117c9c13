import { expect, test } from 'vitest';
import { FAR, open, savedRow, temporaryDirectory, UNIT } from '../persistence/support.js';
import { EVERYWHERE } from '../support/fixture.js';
import { expectError } from '../support/refusals.js';
import { RUNNER, race } from './support.js';

test('a saved table gains history with no migration, and its cold entities have a past', async () => {
  const world = await open(await savedRow());
  const units = world.table('unit', { ...UNIT, history: 3 });
  expect(world.stats().coldCells).toBeGreaterThan(10);
  world.move(3, 2 * FAR, 50);
  world.despawn(4);
  units.spawn({ id: 4, x: 3 * FAR, y: 0 });
  // The writes are saved and evicted before their tick ends.
  await world.checkpoint();
  world.stats();
  world.tick();
  const cursor = world.query();
  expect(
    cursor
      .at(0)
      .ray(0, 0, 1, 0, 4 * FAR)
      .toArray(),
  ).toEqual([1, 2, 3, 5]);
  expect(
    cursor
      .at(1)
      .ray(0, 0, 1, 0, 4 * FAR)
      .toArray(),
  ).toEqual([1, 2, 4, 5]);
  expect(
    cursor
      .at(0.5)
      .circle(2 * FAR, 25, 0)
      .toArray(),
  ).toEqual([3]);
  world.validate();
});

test('the option is saved, and the past and the count of ticks are not', async () => {
  const path = temporaryDirectory();
  const first = await open(path);
  const { ids } = race(first);
  await first.close();

  const world = await open(path);
  expect([world.ticks, world.tables[0].schema.history]).toEqual([0, RUNNER.history]);
  expectError(() => world.query().at(7), 'INVALID_QUERY');
  world.tick();
  world.move(ids[0], 0, 0);
  expect([...world.query().at(1).ray(80, -10, 0, 1)]).toEqual(ids);
});

test('a change of history runs no old migrate, and starts the past anew', async () => {
  const world = await open(temporaryDirectory());
  const { ids, cursor, step } = race(world);
  const everyone = (tick: number) => [...cursor.at(tick).box(...EVERYWHERE)];
  world.table('runner', { ...RUNNER, history: 7 }, { migrate: () => expect.unreachable() });
  step();
  expect([everyone(7), everyone(8)]).toEqual([[], ids]);

  world.table('runner', { ...RUNNER, history: 0 });
  expectError(() => cursor.at(8), 'INVALID_QUERY');
  world.table('runner', RUNNER);
  world.dropTable('runner');
  expect(everyone(9)).toEqual([]);
  world.tick();
  expectError(() => cursor.at(9), 'INVALID_QUERY');
});
