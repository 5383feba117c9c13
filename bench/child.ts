// Runs one suite on each world and size, prints its rows and sends them to the parent.
import { collectGarbage } from './harness/heap.js';
import type { Options } from './harness/options.js';
import { formatCount, formatRow, type Row } from './harness/rows.js';
import { Bench } from './harness/suite.js';
import { warmEngine } from './harness/warm.js';
import { SUITES } from './suites.js';

const name = process.argv[2];
const options: Options = JSON.parse(process.argv[3]);
const { suite } = await SUITES[name]();

function publish(row: Row): void {
  console.log(formatRow(row));
  process.send?.(row);
}

const cases = suite.only
  ? [suite.only]
  : options.worlds.flatMap((world) => options.sizes.map((size) => ({ world, size })));

warmEngine();
for (const { world, size } of cases) {
  if (size < (suite.minSize ?? 0)) continue;
  console.log(`\n${name}: ${world}, ${formatCount(size)}`);
  await collectGarbage();
  try {
    await suite.run(new Bench(name, world, size, options, publish));
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
  }
}
