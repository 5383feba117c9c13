// What turns a run of the simulation into one with observers, queries and commands on worker threads.
import assert from 'node:assert/strict';
import type { Cursor, World } from 'hinterland';
import type { WorkerObserver, Workers } from 'hinterland/workers';
import { aimCursor } from '../support/aims.js';
import { ascending, assertSameList } from '../support/lists.js';
import { ObserverOracle } from '../support/observer-oracle.js';
import { type Queue, queueCommands } from './operations/commands.js';
import {
  configure,
  hasPlace,
  MOST_WATCHERS,
  moveTo,
  observerOptions,
  randomView,
  reset,
  type Watcher,
} from './operations/observers.js';
import { playerOperations, type Transport } from './operations/replicas.js';
import type { RunOptions } from './run.js';
import type { Operation, Simulation } from './simulation.js';

/** Filled in by `prepare`. */
const crew = () => ({}) as { workers: Workers };
const watchers = (): Watcher<WorkerObserver>[] => [];
const onWorkers: Transport = {
  observe: (simulation, options) => simulation.keep(crew).workers.observe(options),
  encode: (simulation, observers) => share(simulation, (workers) => workers.encode(observers as WorkerObserver[])),
};

function share<Result>(simulation: Simulation, job: (workers: Workers) => Promise<Result>): Promise<Result> {
  return simulation.world.share(() => job(simulation.keep(crew).workers));
}

/** A cursor that only writes down the calls made on it. */
function recorder(calls: unknown[][]): Cursor {
  const record =
    (name: string | symbol) =>
    (...args: unknown[]) => {
      calls.push([name, ...args]);
      return cursor;
    };
  const cursor = new Proxy({} as Cursor, { get: (_, name) => record(name) });
  return cursor;
}

function observe(simulation: Simulation): void {
  const all = simulation.keep(watchers);
  if (all.length === MOST_WATCHERS) all.shift()?.observer.dispose();
  const view = simulation.note(randomView(simulation));
  const observer = simulation.keep(crew).workers.observe(observerOptions(simulation, view));
  all.push({ observer, model: new ObserverOracle(simulation.oracle, view), weight: 1 });
}

function steer(simulation: Simulation): void {
  const { random } = simulation;
  const watcher = random.pick(simulation.keep(watchers));
  if (watcher) random.pick([moveTo, moveTo, moveTo, configure, configure, reset])(simulation, watcher);
}

async function poll(simulation: Simulation): Promise<void> {
  const polled = simulation.random.subset(simulation.keep(watchers)).filter((watcher) => hasPlace(simulation, watcher));
  const events = await share(simulation, (workers) => workers.poll(polled.map(({ observer }) => observer)));
  for (const [index, { model }] of polled.entries()) model.checkPoll(events[index]);
}

async function query(simulation: Simulation): Promise<void> {
  const [filter, aim] = simulation.note([simulation.generate.filter(), simulation.generate.aim()] as const);
  const { oracle, random, world, generate } = simulation;
  const moment = random.chance(0.5) ? oracle.past.pickMoment(random, world.ticks, generate.tables) : undefined;
  const calls: unknown[][] = [['at', moment]];
  aimCursor(recorder(calls), aim);
  const named = { ...filter, space: oracle.space, tables: filter.tables?.map(({ name }) => name) };
  const walks = await share(simulation, (workers) => workers.run('walk', named, calls));
  const expected = [...aimCursor(simulation.query(filter).at(moment), aim)];
  const inOrder = simulation.hasStableWalkOrder ? (ids: number[]) => ids : ascending;
  for (const walk of walks) assertSameList(inOrder(walk as number[]), inOrder(expected), "a worker's walk");
}

/** A worker's spawns get the next ids, in order, when the share ends. */
async function queue(simulation: Simulation): Promise<void> {
  const calls: unknown[][] = [];
  const recorded: Queue = {
    spawn(table, values, options) {
      calls.push(['spawn', table.name, values, { space: options?.space?.name }]);
      return simulation.highestId + 1;
    },
    move: (...args) => void calls.push(['move', ...args]),
    teleport: (id, target) => void calls.push(['teleport', id, { ...target, space: target.space?.name }]),
    set: (...args: unknown[]) => void calls.push(['set', ...args]),
    despawn: (id) => void calls.push(['despawn', id]),
  };
  queueCommands(simulation, recorded);
  await share(simulation, (workers) =>
    workers.runOn(simulation.random.integer(0, workers.threads - 1), 'queue', 0, ...calls),
  );
}

async function readEverything(simulation: Simulation): Promise<void> {
  const expected = simulation.world.tables.map((table) => ({
    name: table.name,
    rows: [...table].map((id) => table.get(id)),
  }));
  assert.deepEqual(await share(simulation, (workers) => workers.runOn(1, 'contents')), expected);
}

const extraOperations: Operation[] = [
  { name: 'workers: observe', weight: 3, run: observe },
  { name: 'workers: steer an observer', weight: 6, run: steer },
  { name: 'workers: poll', weight: 20, run: poll },
  ...playerOperations('workers: replica', onWorkers),
  { name: 'workers: query', weight: 20, run: query },
  { name: 'workers: queue commands', weight: 4, run: queue },
  { name: 'workers: read everything', weight: 0.5, run: readEverything },
];

/** `start` must give at least two threads with the tasks of test/workers/tasks.js, and see that they are closed. */
export function threadedRun(seed: number, start: (world: World) => Promise<Workers>): Omit<RunOptions, 'steps'> {
  return {
    seed,
    extraOperations,
    async prepare(simulation) {
      simulation.keep(crew).workers = await start(simulation.world);
    },
  };
}
