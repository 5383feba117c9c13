import { conePlanes, frustumPlanes } from 'hinterland';
import { expect, test } from 'vitest';
import { createFixture } from './support/fixture.js';
import { times } from './support/lists.js';
import { errorFrom, untyped } from './support/refusals.js';

function cloud(shape: 'circle' | 'sphere') {
  const { table, query, random } = createFixture(shape);
  const points = times(4000, () => {
    const [x, y, z] = times(3, () => random.between(-100, 100));
    return { id: table.spawn(shape === 'sphere' ? { x, y, z } : { x, y }), x, y, z };
  });
  return { query, points };
}

test.each(['negativeOneToOne', 'zeroToOne', undefined] as const)(
  'a frustum with depth %s holds the points that a camera sees',
  (depth) => {
    const { query, points } = cloud('sphere');
    // A camera at (-40, 5, 10) that looks along +x, with y up and a picture twice as wide as it is tall.
    const [near, far] = [30, 90];
    const scale = (depth === 'zeroToOne' ? far : far + near) / (far - near);
    const shift = ((depth === 'zeroToOne' ? -1 : -2) * far * near) / (far - near);
    const columns = [
      [0, 0, scale, 1],
      [0, 2, 0, 0],
      [1, 0, 0, 0],
      [-10, -10, 40 * scale + shift, 40],
    ];
    const seen = points.filter(({ x, y, z }) => {
      const ahead = x + 40;
      return ahead >= near && ahead <= far && Math.abs(z - 10) <= ahead && Math.abs(y - 5) <= ahead / 2;
    });
    expect(seen.length).toBeGreaterThan(100);
    expect(query.convex(frustumPlanes(columns.flat(), depth && { depth })).toArray()).toEqual(seen.map(({ id }) => id));
  },
);

test.each([0.1, Math.PI / 4, 1.4, Math.PI / 2])(
  'a cone of half-angle %d holds its sector, and nothing beside or past it',
  (halfAngle) => {
    const { query, points } = cloud('circle');
    const found = new Set(query.convex(conePlanes(10, -20, -3, 4, halfAngle, 70)));
    const wrong = points.filter(({ id, x, y }) => {
      const distance = Math.hypot(x - 10, y + 20);
      const ahead = (-3 * (x - 10) + 4 * (y + 20)) / 5;
      const isWithinAngle = Math.acos(ahead / distance) <= halfAngle;
      return found.has(id) ? !isWithinAngle || ahead > 70 : isWithinAngle && distance <= 70;
    });
    expect(found.size).toBeGreaterThan(20);
    expect(wrong).toEqual([]);
  },
);

test('planes may be flat, in fours or in threes, and need not be unit', () => {
  const { query, add } = createFixture();
  const [inside, touching] = [add(5, 0), add(12, 0, 2), add(12.5, 0, 2), add(-1, 0)];
  const forms = [
    [1, 0, 0, 0, -4, 0, 0, 40],
    [
      [1, 0, 0, 0],
      [-1, 0, 0, 10],
    ],
    [
      [2, 0, 0],
      [-1, 0, 10],
    ],
  ];
  for (const planes of forms) expect(query.convex(planes).toArray()).toEqual([inside, touching]);
});

test.each([
  [() => frustumPlanes([1, 2, 3]), '16'],
  [() => frustumPlanes(Array(16).fill(NaN)), 'NaN'],
  [() => frustumPlanes(Array(16).fill(1), untyped({ depth: 'reversed' })), 'reversed'],
  [() => conePlanes(0, 0, 0, 0, 1, 10), 'direction'],
  [() => conePlanes(NaN, 0, 1, 0, 1, 10), 'NaN'],
  [() => conePlanes(0, 0, 1, 0, 2.5, 10), '2.5'],
  [() => conePlanes(0, 0, 1, 0, -0.5, 10), '-0.5'],
])('bad camera %# is refused, naming the fault', (call, mention) => {
  expect(errorFrom(call).message).toContain(mention);
});
