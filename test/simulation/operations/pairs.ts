import assert from 'node:assert/strict';
import { assertSameList } from '../../support/lists.js';
import type { Filter } from '../../support/oracle.js';
import type { Operation, Simulation } from '../simulation.js';
import { Meddler } from './walks.js';

/** The oracle is quadratic. */
const MOST_ENTITIES = 600;

function narrowFilter(simulation: Simulation): Filter {
  for (;;) {
    const filter = simulation.generate.filter();
    if (simulation.oracle.select(filter).length <= MOST_ENTITIES) return simulation.note(filter);
  }
}

function preparePairs(simulation: Simulation) {
  const filter = narrowFilter(simulation);
  const other = simulation.random.chance(0.5) ? narrowFilter(simulation) : undefined;
  return {
    expected: simulation.oracle.pairs(filter, other),
    walk: (fn: (a: number, b: number) => void) => simulation.query(filter).pairs(fn, other && simulation.query(other)),
  };
}

function checkPairs(simulation: Simulation): void {
  const { expected, walk } = preparePairs(simulation);
  const actual: string[] = [];
  walk((a, b) => actual.push(`${a}+${b}`));
  assertSameList(
    actual,
    expected.map(([a, b]) => `${a}+${b}`),
    'pairs',
  );
}

function writeDuringPairs(simulation: Simulation): void {
  const { expected, walk } = preparePairs(simulation);
  const meddler = new Meddler(simulation, expected.flat());
  const yielded = new Map<string, number[]>();
  walk((a, b) => {
    meddler.assertSurvivor(a);
    meddler.assertSurvivor(b);
    assert.ok(!yielded.has(`${a}+${b}`), `the pair ${a}+${b} came twice`);
    yielded.set(`${a}+${b}`, [a, b]);
    meddler.meddle(simulation.random.pick([a, b]));
  });
  const untouched = (pairs: number[][]) =>
    pairs.filter((pair) => pair.every((id) => meddler.stayedPut(id))).map((pair) => pair.join('+'));
  assertSameList(untouched([...yielded.values()]), untouched(expected), 'pairs of untouched entities');
}

export const pairOperations: Operation[] = [
  { name: 'pairs', weight: 1.5, run: checkPairs },
  { name: 'write during pairs', weight: 0.7, run: writeDuringPairs },
];
