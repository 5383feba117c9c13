import { expect, test } from 'vitest';
import { Random } from '../support/random.js';
import { expectError } from '../support/refusals.js';
import { open, temporaryDirectory } from './support.js';

test('entries sees saved keys, unsaved ones and those of a checkpoint that is under way', async () => {
  const random = new Random(2);
  const below = (end: number) => Math.floor(random.fraction() * end);
  const world = await open(temporaryDirectory());
  const expected = new Map<string, number>();
  for (let round = 0; round < 30; round++) {
    const checkpoint = below(2) ? world.checkpoint() : undefined;
    await null;
    for (let step = below(2) ? 2000 : 20; step > 0; step--) {
      const key = `${below(5000)}`;
      if (below(3) === 0) expect(world.meta.delete(key)).toBe(expected.delete(key));
      else {
        world.meta.set(key, step);
        expected.set(key, step);
      }
      if (step % 100 !== 1) continue;
      const prefix = key.slice(0, 2);
      const keys = [...expected.keys()].filter((other) => other.startsWith(prefix)).sort();
      expect(world.meta.entries(prefix)).toEqual(keys.map((other) => [other, expected.get(other)]));
    }
    await checkpoint;
  }
  expect(new Map(world.meta.entries())).toEqual(expected);
  world.validate();
});

test('checkpoints go on after a value is refused, and save the longest key', async () => {
  const path = temporaryDirectory();
  const world = await open(path);
  const key = 'k'.repeat(2 ** 16);
  expectError(() => world.meta.set('map', new Uint8Array(400 * 2 ** 20)), 'INVALID_VALUE', '64 MiB');
  world.meta.set(key, 1);
  await world.close();
  const reopened = await open(path);
  expect(reopened.meta.entries()).toEqual([[key, 1]]);
  reopened.validate();
});
