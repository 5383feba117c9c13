// The simulation for as long as you like: npm run soak -- --operations 1e7 [--minutes 60] [--seed 0] [--processes 2]
// With `--only` and the SIM_SEED that a failure names, a process plays that world alone, and so fails sooner.
//
// An operation is one step of the simulation: one draw from its list, such as a move, a query, a poll, a packet, a
// restore or a checkpoint, with the check of its result. A bulk write is one operation, and so is a query with all its
// drains. Filling and emptying a world between laps, and measuring memory, are none.
import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import type { Plan, Report } from './soak-process.js';

/** More than one process uses, and prime, so that each pairs scenes and budgets in its own way. */
const SEEDS_A_PROCESS = 101;

function readOptions() {
  const number = { type: 'string' } as const;
  const { values } = parseArgs({
    options: { operations: number, minutes: number, seed: number, processes: number, only: number },
  });
  const [operations, minutes] = [Number(values.operations ?? 1e5), Number(values.minutes ?? Infinity)];
  const [seed, processes] = [Number(values.seed ?? 0), Number(values.processes ?? availableParallelism())];
  assert.ok(operations > 0 && minutes > 0, '--operations and --minutes take positive numbers');
  assert.ok(Number.isInteger(seed) && seed >= 0, '--seed takes a whole number');
  assert.ok(Number.isInteger(processes) && processes > 0, '--processes takes a positive whole number');
  return { operations, minutes, seed, processes, only: values.only === undefined ? undefined : Number(values.only) };
}

const failure = new AbortController();

async function runProcess(plan: Plan): Promise<Report> {
  const child = fork(new URL('./soak-process.ts', import.meta.url), {
    execArgv: [...process.execArgv, '--expose-gc', '--max-semi-space-size=64'],
    serialization: 'advanced',
    signal: failure.signal,
  });
  child.send(plan);
  let report: Report | undefined;
  child.on('message', (message: Report) => {
    report = message;
  });
  await once(child, 'close');
  if (report) return report;
  failure.abort();
  throw new Error(
    `To meet that failure again: npm run soak -- --processes 1 --seed ${plan.seed} --operations ${plan.operations} --only <SIM_SEED>`,
  );
}

const { operations, minutes, seed, processes, only } = readOptions();
const reports = await Promise.all(
  Array.from({ length: processes }, (_, index) =>
    runProcess({ operations: Math.ceil(operations / processes), minutes, seed: seed + index * SEEDS_A_PROCESS, only }),
  ),
);
const total = (name: keyof Report) => Math.round(reports.reduce((sum, report) => sum + report[name], 0));
console.log(
  `${total('operations')} operations, with ${total('entityWrites')} entity writes, agreed with the oracle, ` +
    `in ${total('cpuSeconds')} s of processor time. No world leaked.`,
);
