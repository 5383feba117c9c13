import { fork } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { type Options, parseOptions, USAGE } from './harness/options.js';
import { describeMachine, writeReport } from './harness/report.js';
import { isMissed, type Row } from './harness/rows.js';

const CHILD_FLAGS = ['--expose-gc', '--max-old-space-size=8192'];

/** Runs a suite in a process of its own, so that no suite inherits another's heap or compiled code. */
async function runSuite(name: string, options: Options, rows: Row[]): Promise<boolean> {
  const child = fork(new URL('./child.js', import.meta.url), [name, JSON.stringify(options)], {
    execArgv: [...process.execArgv, ...CHILD_FLAGS],
  });
  child.on('message', (row: Row) => rows.push(row));
  const [code] = await once(child, 'close');
  return code === 0;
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
  const rows: Row[] = [];
  const failed: string[] = [];
  console.log(describeMachine());
  for (const name of options.suites) {
    const startMs = performance.now();
    if (!(await runSuite(name, options, rows))) failed.push(name);
    console.log(`${name} took ${secondsSince(startMs)}`);
  }

  const judged = rows.filter((row) => row.target);
  console.log(`\n${judged.length} targets, ${judged.filter(isMissed).length} missed, in ${secondsSince(0)}`);
  if (options.json) writeFileSync(options.json, `${JSON.stringify({ machine: describeMachine(), rows }, null, 2)}\n`);
  if (failed.length > 0) {
    console.error(`Failed: ${failed.join(', ')}${options.report ? '. The report was not written.' : ''}`);
    process.exitCode = 1;
  } else if (options.report) writeReport(rows);
}

const options = readOptions();
if (options.help) console.log(USAGE);
else await main(options);
