// The simulation, with observers and queries on worker threads between its writes, ticks and restores.
import assert from 'node:assert/strict';
import type { Cursor } from 'hinterland';
import type { WorkerObserver, Workers } from 'hinterland/workers';
import { test } from 'vitest';
import { observerOptions, randomView } from '../simulation/operations/observers.js';
import { plannedRuns, runSimulation, sceneOf } from '../simulation/run.js';
import type { Operation, Simulation } from '../simulation/simulation.js';
import { aimCursor } from '../support/aims.js';
import { assertSameList } from '../support/lists.js';
import { ObserverOracle } from '../support/observer-oracle.js';
import { workersFor } from './support.js';

const MOST_WATCHERS = 6;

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

function operationsOn(workersOf: () => Workers): Operation[] {
  const watchers: { observer: WorkerObserver; model: ObserverOracle }[] = [];

  function observe(simulation: Simulation): void {
    if (watchers.length === MOST_WATCHERS) watchers.shift()?.observer.dispose();
    const view = simulation.note(randomView(simulation));
    const observer = workersOf().observe(observerOptions(simulation, view));
    watchers.push({ observer, model: new ObserverOracle(simulation.oracle, view) });
  }

  async function poll({ world, oracle, random }: Simulation): Promise<void> {
    const polled = random.subset(watchers, 0.7).filter(({ model }) => {
      const { follow } = model.view;
      return follow === undefined || oracle.entities.has(follow);
    });
    const events = await world.share(() => workersOf().poll(polled.map(({ observer }) => observer)));
    for (const [index, { model }] of polled.entries()) model.checkPoll(events[index]);
  }

  async function query(simulation: Simulation): Promise<void> {
    const [filter, aim] = simulation.note([simulation.generate.filter(), simulation.generate.aim()] as const);
    const calls: unknown[][] = [];
    aimCursor(recorder(calls), aim);
    const named = { ...filter, tables: filter.tables?.map(({ name }) => name) };
    const walks = await simulation.world.share(() => workersOf().run('walk', named, calls));
    const expected = [...aimCursor(simulation.query(filter), aim)];
    for (const walk of walks) assertSameList(walk as number[], expected, "a worker's walk");
  }

  async function readEverything({ world }: Simulation): Promise<void> {
    const expected = world.tables.map((table) => ({ name: table.name, rows: [...table].map((id) => table.get(id)) }));
    assert.deepEqual(await world.share(() => workersOf().runOn(1, 'contents')), expected);
  }

  return [
    { name: 'workers: observe', weight: 3, run: observe },
    { name: 'workers: poll', weight: 20, run: poll },
    { name: 'workers: query', weight: 20, run: query },
    { name: 'workers: read everything', weight: 0.5, run: readEverything },
  ];
}

for (const run of plannedRuns({ runs: 10, steps: 500 })) {
  test(`workers agree with the world's own thread: seed ${run.seed}, ${sceneOf(run.seed).name}`, async () => {
    let workers: Workers;
    const prepare = async ({ world }: Simulation) => {
      workers = await workersFor(world);
    };
    await runSimulation({ ...run, prepare, extraOperations: operationsOn(() => workers) });
  });
}
