import type { World } from 'hinterland';
import { expect, test } from 'vitest';
import { describeKinds, EVERYWHERE, type Fixture } from './support/fixture.js';
import { times } from './support/lists.js';
import { Random } from './support/random.js';

function answersOf(world: World) {
  const query = world.query();
  const pairs: string[] = [];
  query.pairs((a, b) => pairs.push(`${a}+${b}`));
  const withDistances = () => {
    const [ids, distance] = [new Float64Array(world.size), new Float64Array(world.size)];
    return { count: query.fill(ids, { distance }), ids, distance };
  };
  const around = times(8, (i) => ({
    region: query.circle(i * 9, 30, 14).toArray(),
    ordered: [...world.query({ order: 'id' }).box(i * 9, 0, i * 9 + 20, 50)],
    closest: query.circle(i * 9, 30, 14).closest(),
    nearest: query.nearest(i * 9, 30, 60) && withDistances(),
    ray: query.ray(i * 9, -5, i - 4, 3, Infinity, i % 3) && withDistances(),
  }));
  return { pairs, around };
}

/** The same writes and ticks every time, with `between` run after each round of them. */
function walkOrders({ world, query, random, scatter }: Fixture, between: () => void): number[][] {
  const ids = scatter(1500, 32);
  return times(10, () => {
    for (const id of random.subset(ids, 0.3)) world.move(id, random.between(0, 32), random.between(0, 32));
    between();
    world.tick();
    return [...query.box(...EVERYWHERE)];
  });
}

describeKinds(({ setUp, precision }) => {
  test('two worlds filled in different orders give identical answers', () => {
    const random = new Random(7);
    const rows = times(700, (i) => ({ id: i + 1, x: random.integer(0, 64), y: random.integer(0, 64), half: i % 3 }));
    const [tidy, messy] = [setUp(), setUp({ repair: 5, cellSize: precision === 'f64' ? 7.3 : 64 })];
    for (const { id, x, y, half } of rows) tidy.add(x, y, half, { id });
    for (const { id, half } of random.shuffled(rows)) messy.add(random.integer(-99, 99), 0, half, { id });
    for (const { id, x, y } of random.shuffled(rows)) {
      messy.world.move(id, x, y);
      if (random.chance(0.02)) messy.world.tick();
    }
    const answers = answersOf(tidy.world);
    expect(answers.pairs.length).toBeGreaterThan(100);
    expect(answersOf(messy.world)).toEqual(answers);
  });

  test.each([undefined, 40])('reads do not change the walk order, at a repair budget of %s', (repair) => {
    const [quiet, busy] = [setUp({ repair }), setUp({ repair })];
    const observer = busy.world.observe({ x: 9, y: 9, radius: 12 });
    const readEverything = () => {
      answersOf(busy.world);
      observer.poll();
      busy.world.stats();
      busy.world.validate();
      busy.query.tallyOccupancy(2n ** 64n - 1n);
    };
    expect(walkOrders(busy, readEverything)).toEqual(walkOrders(quiet, () => {}));
  });
});
