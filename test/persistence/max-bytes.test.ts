import { expect, test } from 'vitest';
import { everything, FAR, open, temporaryDirectory } from './support.js';

test('a world that is larger than maxBytes can be read whole, however large its budget', async () => {
  const path = temporaryDirectory();
  const maxBytes = 6 * 2 ** 20;
  const writer = await open(path);
  const chests = writer.table('chest', { shape: 'circle', fields: { loot: 'bytes' } });
  for (let n = 0; n < 100; n++) chests.spawn({ x: n * FAR, y: 0, loot: new Uint8Array(maxBytes / 50) });
  await writer.close();

  const world = await open(path, { maxBytes, memoryBudget: Infinity });
  for (let id = 1; id <= 100; id++) expect(world.has(id)).toBe(true);
  expect(everything(world)).toHaveLength(100);
});
