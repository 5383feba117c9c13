// Each scene has more pairs than `pairs` lists at once.
import { World } from 'hinterland';
import { expect, test } from 'vitest';
import { open, runScript, temporaryDirectory } from './persistence/support.js';
import { times } from './support/lists.js';
import { Random } from './support/random.js';

const [RED, BLUE] = [1, 2];

interface Body {
  id: number;
  category: number;
  min: number[];
  max: number[];
  radius: number;
}

interface Side {
  any?: number;
  match?: 'center';
}

/** Balls and boxes in 2D and 3D around the corner of four cells. Whole coordinates make many of them just touch. */
function createPile(world: World, size: number): Body[] {
  const random = new Random(size);
  const shapes = ['circle', 'sphere', 'box', 'box3'] as const;
  const tables = shapes.map((shape, index) => world.table(shape, { shape, precision: index % 3 ? 'f32' : 'f64' }));
  return times(size, (index) => {
    const axes = index % 2 ? ['X', 'Y', 'Z'] : ['X', 'Y'];
    const isBox = index % 4 >= 2;
    const [reach, category] = [random.integer(2, 8), random.pick([RED, BLUE, RED | BLUE, RED | BLUE])];
    const center = axes.map(() => random.integer(-4, 4));
    const [min, max] = [-1, 1].map((sign) => center.map((value) => value + (isBox ? sign * reach : 0)));
    const named = (name: (axis: string) => string, values: number[]) =>
      axes.map((axis, at) => [name(axis), values[at]]);
    const geometry = isBox
      ? [...named((axis) => `min${axis}`, min), ...named((axis) => `max${axis}`, max)]
      : [...named((axis) => axis.toLowerCase(), center), ['radius', reach]];
    const id = tables[index % 4].spawn({ ...Object.fromEntries(geometry), category });
    return { id, category, min, max, radius: isBox ? 0 : reach };
  });
}

function seenBy({ any = RED | BLUE, match }: Side, body: Body): Body | undefined {
  if ((body.category & any) === 0) return undefined;
  const center = body.min.map((min, axis) => (min + body.max[axis]) / 2);
  return match === 'center' ? { ...body, min: center, max: center, radius: 0 } : body;
}

function overlaps(a: Body | undefined, b: Body | undefined): boolean {
  if (a === undefined || b === undefined) return false;
  let square = 0;
  for (let axis = 0; axis < Math.min(a.min.length, b.min.length); axis++)
    square += Math.max(a.min[axis] - b.max[axis], b.min[axis] - a.max[axis], 0) ** 2;
  return square <= (a.radius + b.radius) ** 2;
}

const encode = (a: number, b: number) => a * 2 ** 16 + b;

function bruteForce(bodies: Body[], own: Side, other = own): number[] {
  const [firsts, seconds] = [own, other].map((side) => bodies.map((body) => seenBy(side, body)));
  const pairs: number[] = [];
  for (let a = 0; a < bodies.length; a++) {
    for (let b = 0; b < bodies.length; b++) {
      if (a === b || !overlaps(firsts[a], seconds[b]) || (a > b && overlaps(firsts[b], seconds[a]))) continue;
      pairs.push(encode(bodies[a].id, bodies[b].id));
    }
  }
  return pairs;
}

function expectSamePairs(actual: number[], expected: number[]): void {
  expect(expected.length).toBeGreaterThan(1.2e6);
  expect([actual.length, actual.findIndex((pair, index) => pair !== expected[index])]).toEqual([expected.length, -1]);
}

test.each<[Side, Side | undefined]>([
  [{}, undefined],
  [{ any: RED }, { any: BLUE }],
  [{ any: RED, match: 'center' }, { any: BLUE }],
])('a pile under %o and %o has the pairs of a brute-force scan, in memory and on disk', async (own, other) => {
  for (const world of [new World(), await open(temporaryDirectory())]) {
    const bodies = createPile(world, 2200);
    if ('checkpoint' in world) await world.checkpoint();
    world.tick();
    const actual: number[] = [];
    world.query(own).pairs((a, b) => actual.push(encode(a, b)), other && world.query(other));
    expectSamePairs(actual, bruteForce(bodies, own, other));
  }
});

test('a handler that moves, respawns and nests gets the pairs found at the start, without the dead', () => {
  const world = new World();
  const units = world.table('unit', { shape: 'circle' });
  const ids = [...units.spawnMany({ x: times(1700, () => 0), y: 0 })];
  const cursor = world.query();
  const count = () => {
    let pairs = 0;
    cursor.pairs(() => pairs++);
    return pairs;
  };
  const everyPair = (1700 * 1699) / 2;
  expect(count()).toBe(everyPair);

  const reborn = ids.pop() as number;
  const actual: number[] = [];
  cursor.pairs((a, b) => {
    if (actual.push(encode(a, b)) > 1) return;
    expect(count()).toBe(everyPair);
    for (const id of ids) world.move(id, id * 10, 0);
    world.despawn(reborn);
    units.spawn({ id: reborn, x: 0, y: 0 });
  });
  expectSamePairs(
    actual,
    ids.flatMap((a, index) => ids.slice(index + 1).map((b) => encode(a, b))),
  );
  expect(count()).toBe(0);
});

test('10,000 bodies on one point need little memory', () => {
  const { stdout, stderr } = runScript(
    '',
    `const { World } = await import('hinterland');
    const world = new World({ maxBytes: 2 ** 24 });
    world.table('unit', UNIT).spawnMany({ x: new Float64Array(10_000), y: 0 });
    const before = process.resourceUsage().maxRSS;
    let pairs = 0;
    world.query().pairs(() => pairs++);
    assert.equal(pairs, 49_995_000);
    console.log((process.resourceUsage().maxRSS - before) / 1024);`,
  );
  expect(stderr).toBe('');
  expect(Number.parseFloat(stdout)).toBeLessThan(150);
});
