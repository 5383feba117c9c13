import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { open, savedRow, UNIT } from './support.js';

test.each([0, 6])('no id is issued again after the reservation is cut to %i bytes', async (length) => {
  const path = await savedRow();
  const first = await open(path);
  const lost = first.table('unit', UNIT).spawn({ x: 0, y: 0 });
  await first.close({ save: false });
  truncateSync(join(path, 'reserved-ids'), length);
  expect((await open(path)).table('unit', UNIT).spawn({ x: 0, y: 0 })).toBeGreaterThan(lost);
});
