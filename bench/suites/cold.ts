// A world far larger than its memory budget. A process of its own opens it, so that its memory is only that.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { formatValue } from '../harness/rows.js';
import type { Suite } from '../harness/suite.js';
import type { ColdVisit } from '../workload/cold-visit.js';
import { scatter } from '../workload/crowd.js';
import { Random } from '../workload/random.js';
import { fileBytes, inTemporaryDirectory, openWalkers, spawnCrowd } from '../workload/saved-worlds.js';
import { CELL_SIZE } from '../workload/settings.js';

const MEMORY_BUDGET = 128 * 2 ** 20;
/** The world is loaded a tile at a time: 100,000 entities, ten to a cell. */
const TILE = { size: 100_000, width: 100 * CELL_SIZE };
const TILES_A_ROW = 20;

async function build(directory: string, size: number): Promise<void> {
  const game = await openWalkers(directory, { memoryBudget: MEMORY_BUDGET });
  for (let tile = 0; tile < size / TILE.size; tile++) {
    const crowd = scatter(TILE.size, TILE.width, new Random(tile));
    const x = crowd.x.map((value) => value + (tile % TILES_A_ROW) * TILE.width);
    const y = crowd.y.map((value) => value + Math.floor(tile / TILES_A_ROW) * TILE.width);
    spawnCrowd(game, { ...crowd, x, y });
    await game.world.checkpoint();
  }
  await game.world.close();
}

export const suite: Suite = {
  only: { world: 'uniform', size: 2e7 },
  run: (bench) =>
    inTemporaryDirectory(async (directory) => {
      await build(directory, bench.size);
      const script = fileURLToPath(new URL('../workload/cold-visit.js', import.meta.url));
      const output = execFileSync(process.execPath, [script, directory, String(MEMORY_BUDGET)], { encoding: 'utf8' });
      const visit: ColdVisit = JSON.parse(output);
      assert.equal(visit.scanned, bench.size);
      const section = 'memory';
      const note = `a file of ${formatValue(fileBytes(directory), 'bytes')}`;
      bench.report({
        section,
        work: 'Opening a saved world',
        value: visit.openNs,
        unit: 'ns',
        target: { atMost: 1e8 },
        note,
      });
      bench.report({ section, work: 'A get from a cold cell', value: visit.getNs, unit: 'ns' });
      bench.report({ section, work: 'A scan of every cold cell', value: visit.scanNs, unit: 'ns' });
      bench.report({
        section,
        work: "Peak anonymous memory over Node's own, 128 MiB budget",
        value: visit.peakBytes,
        unit: 'bytes',
        target: { atMost: MEMORY_BUDGET * 1.25 },
      });
    }),
};
