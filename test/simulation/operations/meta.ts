import assert from 'node:assert/strict';
import type { Operation, Simulation } from '../simulation.js';

function writeMeta({ world, oracle, random }: Simulation): void {
  const prefix = random.pick(['account/', 'region/', '竜']);
  const key = prefix + random.integer(0, 5);
  if (random.chance(0.3)) {
    world.meta.delete(key);
    oracle.meta.delete(key);
  } else {
    const value = random.pick([random.fraction(), 'text', true, null, { gold: random.uint32(), bag: [1, 'axe'] }]);
    world.meta.set(key, value);
    oracle.meta.set(key, value);
  }
  assert.deepEqual(world.meta.get(key), oracle.meta.get(key));
  const expected = [...oracle.meta].filter(([name]) => name.startsWith(prefix));
  assert.deepEqual(new Map(world.meta.entries(prefix)), new Map(expected));
}

export const metaOperations: Operation[] = [{ name: 'meta', weight: 1, run: writeMeta }];
