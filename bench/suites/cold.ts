// A world far larger than its memory budget. A separate process opens it, so that nothing else counts as its memory.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { formatValue } from '../harness/rows.js';
import type { Suite } from '../harness/suite.js';
import type { ColdReads } from '../workload/cold-reads.js';
import { scatter } from '../workload/crowd.js';
import { Random } from '../workload/random.js';
import { fileBytes, inTemporaryDirectory, openWalkers, spawnCrowd } from '../workload/saved-worlds.js';
import { CELL_SIZE } from '../workload/settings.js';

const MEMORY_BUDGET = 128 * 2 ** 20;
/** The world is loaded a tile at a time: 100,000 entities, ten to a cell. */
const TILE = { size: 100_000, width: 100 * CELL_SIZE };
const TILES_PER_ROW = 20;

async function build(directory: string, size: number): Promise<void> {
  const game = await openWalkers(directory, { memoryBudget: MEMORY_BUDGET });
  for (let tile = 0; tile < size / TILE.size; tile++) {
    const crowd = scatter(TILE.size, TILE.width, new Random(tile));
    const x = crowd.x.map((value) => value + (tile % TILES_PER_ROW) * TILE.width);
    const y = crowd.y.map((value) => value + Math.floor(tile / TILES_PER_ROW) * TILE.width);
    spawnCrowd(game, { ...crowd, x, y });
    await game.world.checkpoint();
  }
  await game.world.close();
}

export const suite: Suite = {
  fixedSize: 2e7,
  run: (bench) =>
    inTemporaryDirectory(async (directory) => {
      await build(directory, bench.size);
      const script = fileURLToPath(new URL('../workload/cold-reads.js', import.meta.url));
      const output = execFileSync(process.execPath, [script, directory, String(MEMORY_BUDGET)], { encoding: 'utf8' });
      const reads: ColdReads = JSON.parse(output);
      assert.equal(reads.scanned, bench.size);
      bench.report('coldOpen', reads.openNs, '', `a file of ${formatValue(fileBytes(directory), 'bytes')}`);
      bench.report('coldRead', reads.getNs, 'one `get`');
      bench.report('coldRead', reads.scanNs, 'a scan of all');
      bench.report('coldBytes', reads.peakBytes);
    }),
};
