// A worker's entry point. It handles one request at a time, and can read the world only while it does.

import { workerData } from 'node:worker_threads';
import { show } from '../../storage/base/checks.js';
import { fail, HinterlandError } from '../../storage/base/errors.js';
import { HostedObservers } from './hosted-observers.js';
import type { Answer, Failure, Job, Packed, Reply, Request, WorkerData } from './protocol.js';
import { SharedWorld, type TaskSetup } from './shared-world.js';

const { start, port }: WorkerData = workerData;
const setUp: TaskSetup | undefined = start.tasks === undefined ? undefined : await loadTasks(start.tasks);
const world = new SharedWorld(start);
const observers = new HostedObservers(world);
let tasks: Record<string, unknown> | undefined;

async function loadTasks(url: string): Promise<TaskSetup> {
  const { default: exported } = await import(url);
  if (typeof exported === 'function') return exported;
  return fail('INVALID_OPTION', `${url} must export, as its default, a function that returns the tasks`);
}

async function runTask(name: string, args: readonly unknown[]): Promise<unknown> {
  tasks ??= (await setUp?.(world)) as Record<string, unknown> | undefined;
  const task = name in Object.prototype ? undefined : tasks?.[name];
  return typeof task === 'function' ? task.apply(tasks, args) : fail('INVALID_VALUE', `there is no task ${show(name)}`);
}

function perform(job: Job): unknown {
  if (job.kind === 'task') return runTask(job.name, job.args);
  observers.endPolls(job.earlierPolls);
  observers.obey(job.orders);
  return observers[job.kind](job.observers);
}

function failureOf(error: unknown): Failure {
  const plain = new Error(error instanceof Error ? error.message : show(error));
  if (error instanceof Error) plain.stack = error.stack;
  return { error: plain, code: error instanceof HinterlandError ? error.code : undefined };
}

function reply(outcome: Answer | Failure, transfer: ArrayBuffer[] = []): void {
  port.postMessage({ outcome, pins: world.store.pins } satisfies Reply, transfer);
}

async function serve({ state, job }: Request): Promise<void> {
  try {
    const answer = await world.whileOpen(state, () => perform(job));
    reply(answer, job.kind === 'task' ? [] : [(answer.result as Packed<Uint8Array<ArrayBuffer>>).items.buffer]);
  } catch (error) {
    reply(failureOf(error));
  }
}

let served = Promise.resolve();
port.on('message', (request: Request) => {
  served = served.then(() => serve(request));
});
reply({ result: undefined, commands: [], candidates: 0, hits: 0 });
