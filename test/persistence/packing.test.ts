import { expect, test } from 'vitest';
import { times } from '../support/lists.js';
import { Random } from '../support/random.js';
import { contentsOf } from '../support/refusals.js';
import { open, temporaryDirectory } from './support.js';

const MOST_FIELDS = 240;

test.each([
  ['the widest rows', times(MOST_FIELDS, () => 'f64' as const)],
  ['odd widths and long strings', ['u8', 'string', 'i16', 'f32', 'string'] as const],
])('full and gappy clusters of %s come back as they were', async (_, types) => {
  const path = temporaryDirectory();
  const world = await open(path);
  const random = new Random(1);
  const fields = Object.fromEntries(types.map((type, n) => [`field${n}`, type]));
  const table = world.table('thing', { shape: 'box3', fields });
  const pick = (type: string) => (type === 'string' ? 'ab'.repeat(random.pick([0, 1, 999])) : random.integer(0, 255));
  const ids = times(64 * 4, () => {
    const values = Object.fromEntries(types.map((type, n) => [`field${n}`, pick(type)]));
    return table.spawn({ minX: 1, minY: 1, minZ: 1, maxX: 2, maxY: 2, maxZ: 2, ...values });
  });
  for (const id of random.subset(ids.slice(64 * 2))) world.despawn(id);
  const before = contentsOf(world);
  await world.checkpoint();
  world.validate();
  await world.close();
  expect(contentsOf(await open(path))).toEqual(before);
});
