// Runs one suite on each world, size and state, and sends its rows to the parent process.
import { collectGarbage } from './harness/heap.js';
import type { Options } from './harness/options.js';
import { describeSetup } from './harness/results.js';
import { formatCount, LARGE_WORLD, type Row } from './harness/rows.js';
import { Bench, type Measurement } from './harness/suite.js';
import { warmEngine } from './harness/warm-up.js';
import { formatRow } from './report/console.js';
import { SUITES } from './suites.js';
import type { WorldName } from './workload/crowd.js';
import type { State } from './workload/states.js';

const name = process.argv[2];
const options: Options = JSON.parse(process.argv[3]);
const { suite } = await SUITES[name]();
const { fixedSize, minSize = 0, anyState } = suite;
const setup = describeSetup(options.quick);

async function runOnce(world: WorldName, size: number, state: State, isReported: boolean): Promise<void> {
  const publish = (measurement: Measurement): void => {
    const row: Row = { ...measurement, world: fixedSize ? undefined : world, size, state, setup };
    if (!options.floors) console.log(formatRow(row));
    process.send?.(row);
  };
  await collectGarbage();
  const bench = new Bench(world, size, state, options, isReported ? publish : () => {});
  try {
    await suite.run(bench);
  } catch (error) {
    console.error(`${name} failed on ${world}, ${formatCount(size)}, ${state}:`, error);
    process.exitCode = 1;
  }
  await bench.loader.close();
}

warmEngine();
for (const state of options.states.filter((state) => anyState || state === 'fresh')) {
  for (const world of fixedSize ? (['uniform'] as const) : options.worlds) {
    for (const size of fixedSize ? [fixedSize] : options.sizes.filter((size) => size >= minSize)) {
      // A small world's ticks are too short to get every side compiled before its entities drift apart.
      if (size < LARGE_WORLD && !fixedSize) await runOnce(world, size, state, false);
      if (!options.floors) console.log(`\n${name}: ${world}, ${formatCount(size)}, ${state}`);
      await runOnce(world, size, state, true);
    }
  }
}
