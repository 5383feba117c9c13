// `hinterland import` as a user runs it, on a CSV whose rows are scattered in no order, which is the hardest case.
import { execFileSync } from 'node:child_process';
import { appendFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { randomLcg } from 'd3-random';
import { elapsedMs } from '../harness/race.js';
import { formatCount, formatValue } from '../harness/rows.js';
import type { Suite } from '../harness/suite.js';
import { inTemporaryDirectory } from '../workload/saved-worlds.js';

const COMMAND = fileURLToPath(new URL('cli/main.js', import.meta.resolve('hinterland')));
const AREA_PER_ROW = 280;
const ROWS_PER_WRITE = 100_000;

function writeCsv(path: string, rows: number): void {
  const random = randomLcg(1);
  const side = Math.sqrt(rows * AREA_PER_ROW);
  const upTo = (limit: number, digits: number): string => (random() * limit).toFixed(digits);
  const line = (): string => `${upTo(40, 0)},${upTo(side, 4)},${upTo(side, 4)},${upTo(200, 4)},${upTo(20, 0)}\n`;
  writeFileSync(path, 'kind,x,y,z,wander\n');
  for (let row = 0; row < rows; row += ROWS_PER_WRITE) {
    appendFileSync(path, Array.from({ length: ROWS_PER_WRITE }, line).join(''));
  }
}

function run(...args: string[]): Record<string, number> {
  return JSON.parse(execFileSync(process.execPath, [COMMAND, ...args, '--json'], { encoding: 'utf8' }));
}

export const suite: Suite = {
  fixedSize: 1e6,
  async run(bench) {
    for (const rows of bench.options.quick ? [1e6] : [1e6, 1e7]) {
      await inTemporaryDirectory(async (directory) => {
        const [world, csv] = [join(directory, 'world'), join(directory, 'rows.csv')];
        writeCsv(csv, rows);
        let peakBytes = 0;
        const ms = elapsedMs(() => {
          peakBytes = run('import', world, csv).peakProcessBytes;
        });
        if (run('verify', world).entities !== rows) throw new Error('The import lost rows.');
        const variant = `${formatCount(rows)} rows`;
        bench.report('importTime', ms * 1e6, variant, `${formatValue(statSync(csv).size, 'bytes')} of CSV`);
        bench.report('importBytes', peakBytes, variant);
      });
    }
  },
};
