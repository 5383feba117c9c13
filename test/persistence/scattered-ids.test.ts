import { expect, test } from 'vitest';
import { FAR, open, temporaryDirectory } from './support.js';

test('ids that lie far apart are saved without a whole block of memory each', async () => {
  const path = temporaryDirectory();
  const world = await open(path);
  const ids = Array.from({ length: 30_000 }, (_, n) => 1 + n * 1_000_003);
  const xs = ids.map((_, n) => (n % 10) * FAR);
  world.table('unit', { shape: 'circle' }).spawnMany({ id: ids, x: xs, y: 0 });
  const before = process.memoryUsage().arrayBuffers;
  await world.checkpoint();
  expect((process.memoryUsage().arrayBuffers - before) / ids.length).toBeLessThan(1000);
  await world.close();

  const units = (await open(path, { memoryBudget: 2 ** 26 })).table('unit', { shape: 'circle' });
  expect(ids.map((id) => units.get(id, 'x'))).toEqual(xs);
});
