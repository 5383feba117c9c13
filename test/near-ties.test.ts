// Bodies within a hair of an aim's rim, where the 16-bit filter cannot tell and must leave the answer to the exact test.
import { test } from 'vitest';
import { aimCursor, type RegionAim, regionTest } from './support/aims.js';
import { bodyOf, type Geometry, geometryAround, type Vector } from './support/bodies.js';
import { CELL_SIZE, describeKinds } from './support/fixture.js';
import { assertSameList, times } from './support/lists.js';

const BODIES = 300;
const AIMS = 1500;
/** A few steps of the filter, as a share of the crowd's width. */
const HAIR = 1 / 4000;
const IN_ONE_CELL = { origin: 0, width: CELL_SIZE, bodyShare: 1 / 16 };
/** These radii round to no step at all, so the filter takes the bodies for points. */
const SPECKS = { ...IN_ONE_CELL, bodyShare: 2 ** -14 };
/** Here a step of the filter is finer than the rounding of a plane's depth. */
const FAR_AND_TIGHT = { ...IN_ONE_CELL, origin: 3.4e10, width: CELL_SIZE / 2 ** 13 };

const dot = (a: Vector, b: Vector): number => a.reduce((sum, value, axis) => sum + value * b[axis], 0);

describeKinds(({ shape, dimensions, columns, setUp }) => {
  /** Aims at the surface of one body after another. `graze` gets a point on it, and the direction out of it there. */
  function grazeBodies(
    { origin, width, bodyShare }: typeof IN_ONE_CELL,
    graze: (point: Vector, outward: Vector, distance: number) => RegionAim,
  ): void {
    const { table, query, random } = setUp();
    const triple = (low: number, high: number) => times(3, () => random.between(low, high));
    const rows = times(BODIES, () =>
      geometryAround(shape, triple(origin, origin + width), triple(0, width * bodyShare)),
    );
    // Spawning them together gives their clusters the finest steps.
    const ids = [...table.spawnMany(Object.fromEntries(columns.map((name) => [name, rows.map((row) => row[name])])))];
    const bodies = ids.map((id) => bodyOf(shape, table.get(id) as Geometry));
    for (let index = 0; index < AIMS; index++) {
      const { min, max, radius } = bodies[index % BODIES];
      const direction = triple(-1, 1).slice(0, dimensions);
      const outward = direction.map((value) => value / Math.hypot(...direction));
      const reach = radius + random.between(-HAIR, HAIR) * width * random.pick([0, 0.01, 0.1, 1]);
      const point = outward.map((value, axis) => (value > 0 ? max : min)[axis] + value * reach);
      const aim = graze(point, outward, random.between(0, width) * random.pick([0.1, 1, 3]));
      const matches = regionTest(aim);
      const expected = ids.filter((_, at) => matches(bodies[at]));
      assertSameList(aimCursor(query, aim).toArray(), expected, JSON.stringify(aim));
    }
  }

  test.each([IN_ONE_CELL, SPECKS])('a ball that grazes a body of $bodyShare matches as a scan does', (crowd) => {
    grazeBodies(crowd, (point, outward, radius) => ({
      kind: 'ball',
      center: point.map((value, axis) => value + outward[axis] * radius),
      radius,
    }));
  });

  test('a box that grazes a body matches as a scan does', () => {
    grazeBodies(IN_ONE_CELL, (point, outward, width) => ({
      kind: 'box',
      min: point.map((value, axis) => (outward[axis] > 0 ? value : value - width)),
      max: point.map((value, axis) => (outward[axis] > 0 ? value + width : value)),
    }));
  });

  test.each([IN_ONE_CELL, FAR_AND_TIGHT])('a plane that grazes a body near $origin matches as a scan does', (crowd) => {
    grazeBodies(crowd, (point, outward) => ({
      kind: 'convex',
      planes: [[outward[0], outward[1], outward[2] ?? 0, -dot(point, outward)]],
    }));
  });
});
