import { World } from 'hinterland';
import { Replica } from 'hinterland/replica';
import { expect, test } from 'vitest';
import { times } from '../support/lists.js';
import { Random } from '../support/random.js';

test('at shows the positions that a replica samples, to within the rounding of packets', () => {
  const random = new Random(1);
  const world = new World();
  const birds = world.table('bird', { shape: 'sphere', history: 10 });
  const ids = times(20, () => birds.spawn({ x: 0, y: 0, z: 0 }));
  const [view, replica, cursor] = [world.observe({ x: 0, y: 0, radius: 99 }), new Replica(), world.query()];
  for (let tick = 1; tick <= 60; tick++) {
    for (const id of random.subset(ids)) world.move(id, random.between(0, 9), random.between(0, 9), random.fraction());
    world.tick();
    replica.apply(view.encode());
    const moment = Math.max(tick - random.between(0, 10), 1);
    expect(cursor.at(moment).circle(0, 0, 99).count()).toBe(ids.length);
    for (const id of cursor.circle(0, 0, 99)) {
      const seen = replica.sample(id, moment);
      for (const axis of ['x', 'y', 'z'] as const)
        expect(Math.abs(seen[axis] - cursor.current[axis])).toBeLessThan(0.00501);
    }
  }
});
