// Two plots of walkers, run by real processes: one for both plots, one for each, or two shards on `nats-server`.
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { delimiter, join } from 'node:path';
import { tsImport } from 'tsx/esm/api';
import type { Order, Outcome, Plan } from './realm-process.js';
import { inTemporaryDirectory } from './saved-worlds.js';

/** `'apart'` is two processes that know nothing of each other. */
export type Layout = 'whole' | 'apart' | 'shards';

export interface Run {
  readonly wallMs: number;
  /** One for each process. */
  readonly outcomes: Outcome[];
}

export type Runner = (ticks: number, isFlatOut: boolean) => Promise<Run>;

/** The example's way to start the server. It lies outside of what is compiled with the benchmarks. */
const {
  hasNatsServer,
  startNatsServer,
}: {
  hasNatsServer(): boolean;
  startNatsServer(flags: string[]): Promise<{ address: string; process: ChildProcess }>;
} = await tsImport('../../../docs/examples/realm/nats-server.ts', import.meta.url);

function answerOf<Answer>(child: ChildProcess, order?: Order): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const fail = (): void => reject(new Error('a process of the benchmark has ended'));
    child.once('exit', fail).once('message', (answer) => {
      child.off('exit', fail);
      resolve(answer as Answer);
    });
    if (order !== undefined) child.send(order);
  });
}

/** Passes `work` a runner for each layout. The processes of a layout tick only while its runner runs. */
export async function withProcesses(
  layouts: readonly Layout[],
  { walkers, players }: Pick<Plan, 'walkers' | 'players'>,
  work: (runners: Runner[]) => Promise<void>,
): Promise<void> {
  // Debian puts it there.
  process.env.PATH += `${delimiter}/usr/sbin`;
  if (!hasNatsServer()) throw new Error('this suite needs nats-server on the PATH');
  const started: ChildProcess[] = [];

  async function start(layout: Layout, folder: string): Promise<Runner> {
    const server = layout === 'shards' ? await startNatsServer(['-js', '-sd', join(folder, 'nats')]) : undefined;
    if (server !== undefined) started.push(server.process);
    const children: ChildProcess[] = [];
    for (const columns of layout === 'whole' ? [[0, 1]] : [[0], [1]]) {
      const directory = join(folder, `${layout}-${columns[0]}`);
      const plan: Plan = { directory, columns, walkers, players, servers: server?.address };
      const child = fork(new URL('./realm-process.js', import.meta.url), [JSON.stringify(plan)]);
      started.push(child);
      children.push(child);
      await answerOf(child);
    }
    await Promise.all(children.map((child) => answerOf(child, { op: 'populate' })));
    return async (ticks, isFlatOut) => {
      const startedAt = performance.now();
      const order: Order = { op: 'run', ticks, isFlatOut };
      const outcomes = await Promise.all(children.map((child) => answerOf<Outcome>(child, order)));
      return { wallMs: performance.now() - startedAt, outcomes };
    };
  }

  await inTemporaryDirectory(async (folder) => {
    try {
      const runners: Runner[] = [];
      for (const layout of layouts) runners.push(await start(layout, folder));
      await work(runners);
    } finally {
      await Promise.all(started.map((child) => child.kill('SIGKILL') && once(child, 'exit')));
    }
  });
}
