import { expect, test } from 'vitest';
import { FAR, open, savedRow, UNIT } from './support.js';

test('a command on an entity that has died does not reach a new one with its id, even once that is evicted', async () => {
  const world = await open(await savedRow());
  const units = world.table('unit', UNIT);
  world.commands.set(1, 'hp', 500);
  world.despawn(1);
  units.spawn({ id: 1, x: 0, y: 0, hp: 7 });
  await world.checkpoint();
  for (let n = 1; n < 20; n++)
    world
      .query()
      .circle(n * FAR, 0, 1)
      .count();
  expect(world.query({ resident: true }).circle(0, 0, 1).count()).toBe(0);
  world.tick();
  expect(units.get(1, 'hp')).toBe(7);
});
