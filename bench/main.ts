import { fork } from 'node:child_process';
import { once } from 'node:events';
import { type Options, parseOptions, USAGE } from './harness/options.js';
import { addRows, describeSetup, latestRows, readRows } from './harness/results.js';
import type { Row } from './harness/rows.js';
import { formatSummary } from './report/console.js';
import { writePages } from './report/pages.js';

const CHILD_FLAGS = ['--expose-gc', '--max-old-space-size=8192'];

/** Runs a suite in a process of its own, so that no suite inherits another's heap or compiled code. */
async function runSuite(name: string, options: Options): Promise<{ rows: Row[]; passed: boolean }> {
  const child = fork(new URL('./child.js', import.meta.url), [name, JSON.stringify(options)], {
    execArgv: [...process.execArgv, ...CHILD_FLAGS],
  });
  const rows: Row[] = [];
  child.on('message', (row: Row) => rows.push(row));
  const [code] = await once(child, 'close');
  return { rows, passed: code === 0 };
}

function readOptions(): Options {
  try {
    return parseOptions(process.argv.slice(2));
  } catch (error) {
    console.error(`${(error as Error).message}\n\n${USAGE}`);
    process.exit(2);
  }
}

const secondsSince = (startMs: number): string => `${((performance.now() - startMs) / 1000).toFixed(0)} s`;

async function main(options: Options): Promise<void> {
  let allRows = latestRows(options.from.flatMap(readRows));
  const failed: string[] = [];
  if (options.suites.length > 0) console.log(describeSetup(options.quick));
  for (const name of options.suites) {
    const startMs = performance.now();
    const { rows, passed } = await runSuite(name, options);
    if (!passed) failed.push(name);
    if (options.json) addRows(options.json, rows);
    allRows = latestRows([...allRows, ...rows]);
    console.log(`${name} took ${secondsSince(startMs)}`);
  }

  console.log(`\n${formatSummary(allRows)}, in ${secondsSince(0)}`);
  if (failed.length > 0) {
    console.error(`Failed: ${failed.join(', ')}${options.report ? '. The report was not written.' : ''}`);
    process.exitCode = 1;
  } else if (options.report) writePages(allRows);
}

const options = readOptions();
if (options.help) console.log(USAGE);
else await main(options);
