import assert from 'node:assert/strict';
import { assertSameList } from '../../support/lists.js';
import type { Filter } from '../../support/oracle.js';
import type { Operation, Simulation } from '../simulation.js';
import { Meddler } from './walks.js';

/** The oracle is quadratic. */
const MOST_ENTITIES = 600;

type Pair = [number, number];

function assertSamePairs(actual: Pair[], expected: Pair[], what: string): void {
  for (const side of [0, 1]) {
    const [actualIds, expectedIds] = [actual, expected].map((pairs) => pairs.map((pair) => pair[side]));
    assertSameList(actualIds, expectedIds, `side ${side} of ${what}`);
  }
}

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
  const actual: Pair[] = [];
  walk((a, b) => actual.push([a, b]));
  assertSamePairs(actual, expected, 'pairs');
}

function writeDuringPairs(simulation: Simulation): void {
  const { expected, walk } = preparePairs(simulation);
  const meddler = new Meddler(
    simulation,
    expected.map((pair) => simulation.random.pick(pair)),
  );
  const yielded: Pair[] = [];
  const partners = new Map<number, Set<number>>();
  walk((a, b) => {
    meddler.assertSurvivor(a);
    meddler.assertSurvivor(b);
    const met = partners.get(a) ?? new Set();
    if (met.has(b)) assert.fail(`the pair ${a}+${b} came twice`);
    partners.set(a, met.add(b));
    yielded.push([a, b]);
    meddler.meddle(simulation.random.pick([a, b]));
  });
  const untouched = (pairs: Pair[]) => pairs.filter((pair) => pair.every((id) => meddler.stayedPut(id)));
  assertSamePairs(untouched(yielded), untouched(expected), 'pairs of untouched entities');
}

export const pairOperations: Operation[] = [
  { name: 'pairs', weight: 1.5, run: checkPairs },
  { name: 'write during pairs', weight: 0.7, run: writeDuringPairs },
];
