// The encoder compares only the coordinates of a cluster in which no public field was written.
import { type Schema, World } from 'hinterland';
import { describe, test } from 'vitest';
import { leap } from '../support/clock.js';
import { times } from '../support/lists.js';
import { Client } from './mirror.js';

const UNIT = {
  shape: 'sphere',
  fields: { hp: 'u16', yaw: 'f32', name: 'string', timer: 'f32' },
  replicate: { hp: 'all', yaw: { to: 'all', step: 0.1 }, name: 'all', category: 'all' },
} as const;

function setUp() {
  const world = new World({ cellSize: 64 });
  const units = world.table<Schema>('unit', UNIT);
  const ids = times(40, (index) => units.spawn({ x: index * 3, y: 5, z: 0, radius: 1, hp: 5, yaw: 1 }));
  const client = new Client(world, world.observe({ x: 0, y: 0, radius: 1000 }));
  const drift = () => {
    for (const id of ids) world.move(id, (units.get(id, 'x') as number) + 0.1, 5);
    world.tick();
    client.sync();
  };
  times(2, drift);
  return { world, units, id: ids[3], client, drift };
}

type Game = ReturnType<typeof setUp>;

const WRITES: Record<string, (game: Game, column: string) => unknown> = {
  set: ({ units, id }, column) => units.set(id, column, 7),
  'set with a move': ({ units, id }, column) => units.set(id, { x: 10, [column]: 7 }),
  'set with a move to another cluster': ({ units, id }, column) => units.set(id, { x: 100, [column]: 7 }),
  'set before such a move': ({ world, units, id }, column) => [units.set(id, column, 7), world.move(id, 100, 5)],
  update: ({ units }, column) => units.update([column], (batch) => void batch[column].fill(7)),
  'a command': ({ world, id }, column) => world.commands.set(id, column, 7),
};

describe.each(['hp', 'yaw', 'radius', 'category'])('a replica gets a new %s among moves', (column) => {
  test.each(Object.keys(WRITES))('written by %s', (write) => {
    const game = setUp();
    WRITES[write](game, column);
    times(2, game.drift);
  });

  test.each([2 ** 16 - 2, 2 ** 16 - 1, 2 ** 16, 2 ** 17 - 1])('with %i steps of the clock around it', (steps) => {
    for (const isLeapFirst of [true, false]) {
      const game = setUp();
      if (isLeapFirst) leap(game.world, steps);
      WRITES.set(game, column);
      if (!isLeapFirst) leap(game.world, steps);
      game.drift();
    }
  });
});
