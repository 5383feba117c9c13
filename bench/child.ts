// Runs one suite on each world and size, prints its rows and sends them to the parent.
import { collectGarbage } from './harness/heap.js';
import type { Options } from './harness/options.js';
import { formatCount, formatRow, type Row } from './harness/rows.js';
import { Bench, LARGE_WORLD } from './harness/suite.js';
import { warmEngine } from './harness/warm.js';
import { SUITES } from './suites.js';
import type { WorldName } from './workload/crowd.js';

const name = process.argv[2];
const options: Options = JSON.parse(process.argv[3]);
const { suite } = await SUITES[name]();

function printAndSend(row: Row): void {
  console.log(formatRow(row));
  process.send?.(row);
}

async function runCase(world: WorldName, size: number, publish: (row: Row) => void): Promise<void> {
  await collectGarbage();
  try {
    await suite.run(new Bench(name, world, size, options, publish));
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
  }
}

const cases = suite.only
  ? [suite.only]
  : options.worlds
      .flatMap((world) => options.sizes.map((size) => ({ world, size })))
      .filter(({ size }) => size >= (suite.minSize ?? 0));

warmEngine();
for (const { world, size } of cases) {
  // A small world's runs are too short for one race to get every side compiled, so it is first played unreported.
  if (size < LARGE_WORLD && !suite.only) await runCase(world, size, () => {});
  console.log(`\n${name}: ${world}, ${formatCount(size)}`);
  await runCase(world, size, printAndSend);
}
