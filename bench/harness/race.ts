// Times different implementations (sides) of one piece of work. Sides take turns in rounds, so that noise affects all
// of them, and every side runs equally often, so that sides which move their entities keep the same positions.
import { do_not_optimize, measure } from 'mitata';
import { Tally } from './tally.js';

export interface Side {
  name: string;
  /** Untimed work before each run. */
  prepare?(): void;
  /** Does the work once and returns something that depends on it. Given a tally, it also records its answer. */
  run(tally?: Tally): unknown;
}

export interface Timing {
  name: string;
  /** The median time of one operation. */
  ns: number;
}

export interface Pace {
  rounds: number;
  /** How long the slowest side should run in each round. */
  roundMs: number;
  /** The longest that warming up may take. */
  warmUpMs: number;
}

export const FULL_PACE: Pace = { rounds: 5, roundMs: 12, warmUpMs: 700 };
export const QUICK_PACE: Pace = { rounds: 3, roundMs: 6, warmUpMs: 200 };

const MAX_RUNS_PER_ROUND = 15;
/** V8 has compiled a side once it has run this often, and for this long. */
const WARM_RUNS = 24;
const WARM_MS = 40;
/**
 * Warming up stops early after this many whole ticks, or else a moving crowd would drift far from the one that the peers
 * were tuned to. A batch of small operations may go on until it has also made this many.
 */
const MAX_WARM_UP = { runs: 50, operations: 40_000 };

/** A side's turn begins with a cold cache, which would dominate a run this short; such runs come at least in threes. */
const SHORT_RUN_MS = 20;
/** A run this long averages out noise by itself, and gets the fewest rounds. */
const LONG_RUN_MS = 150;
const MIN_ROUNDS = 3;
const TRIAL_RUNS = 3;
const TRIAL_WARM_UP_MS = 20;
/** A setting this much slower than the best is not tried again. */
const CLEARLY_SLOWER = 1.25;

export function median(values: ArrayLike<number>): number {
  return Float64Array.from(values).sort()[values.length >> 1];
}

export function p99(values: ArrayLike<number>): number {
  return Float64Array.from(values).sort()[Math.floor(values.length * 0.99)];
}

export function elapsedMs(work: () => unknown): number {
  const startMs = performance.now();
  do_not_optimize(work());
  return performance.now() - startMs;
}

function runOnceMs(side: Side, tally?: Tally): number {
  side.prepare?.();
  return elapsedMs(() => side.run(tally));
}

/** Runs each side once and throws unless all give the same answer. Returns the size of the answer, and the times. */
export function verify(sides: readonly Side[]): { results: number; runMs: number[] } {
  const tallies = sides.map(() => new Tally());
  const runMs = sides.map((side, i) => runOnceMs(side, tallies[i]));
  const reference = tallies.find((tally) => tally.checksum !== undefined) ?? tallies[0];
  if (reference.count === 0 || !tallies.every((tally) => tally.agreesWith(reference))) {
    const answers = sides.map((side, i) => `\n  ${side.name}: ${tallies[i]}`);
    throw new Error(`The answers differ, or are empty:${answers.join('')}`);
  }
  return { results: reference.count, runMs };
}

/** Runs the sides until V8 has compiled them, and returns how long the slowest takes. */
function warmUp(sides: readonly Side[], mostMs: number, mostRuns: number): number {
  const endMs = performance.now() + mostMs;
  let fastestTotalMs = 0;
  for (let run = 1; ; run++) {
    const runMs = sides.map((side) => runOnceMs(side));
    fastestTotalMs += Math.min(...runMs);
    const isWarm = run >= WARM_RUNS && fastestTotalMs >= WARM_MS;
    if (isWarm || run === mostRuns || performance.now() > endMs) return Math.max(...runMs);
  }
}

async function medianRunNs(side: Side, runs: number): Promise<number> {
  // mitata opens with an untimed call. The sides are warm already and a run can take seconds, so that call does nothing.
  let calls = 0;
  const turn = {
    0: (): boolean => {
      const isTimed = calls++ > 0;
      if (isTimed) side.prepare?.();
      return isTimed;
    },
    bench: (isTimed: boolean): void => do_not_optimize(isTimed && side.run()),
  };
  const options = { min_samples: runs, max_samples: runs, warmup_samples: 0, gc: false };
  const { p50 } = await measure(function* () {
    yield turn;
  }, options);
  return p50;
}

/** Times the sides, each of whose runs does `operations` operations. `slowestMs`, if known, can save the warm-up. */
export async function time(sides: readonly Side[], operations: number, pace: Pace, slowestMs = 0): Promise<Timing[]> {
  const mostRuns = Math.max(MAX_WARM_UP.runs, operations > 1 ? Math.ceil(MAX_WARM_UP.operations / operations) : 0);
  const runMs = slowestMs > pace.warmUpMs ? slowestMs : warmUp(sides, pace.warmUpMs, mostRuns);
  const runs = Math.min(Math.max(Math.ceil(pace.roundMs / runMs), runMs < SHORT_RUN_MS ? 3 : 1), MAX_RUNS_PER_ROUND);
  const rounds = runMs > LONG_RUN_MS ? MIN_ROUNDS : pace.rounds;
  const samples = sides.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < sides.length; turn++) {
      const i = (round + turn) % sides.length;
      samples[i].push(await medianRunNs(sides[i], runs));
    }
  }
  return sides.map(({ name }, i) => ({ name, ns: median(samples[i]) / operations }));
}

export function fastest(timings: readonly Timing[]): Timing {
  return timings.reduce((best, timing) => (timing.ns < best.ns ? timing : best));
}

/** Picks the best setting of a peer by a short trial. Each is prepared once, and its runs must be repeatable. */
export function tune<S extends Side>(variants: readonly S[]): S {
  // The first setting would otherwise be the only one tried before V8 has compiled the peer.
  warmUp(variants.slice(0, 1), TRIAL_WARM_UP_MS, Infinity);
  let best = { variant: variants[0], ms: Infinity };
  for (const variant of variants) {
    variant.prepare?.();
    for (let run = 0; run < TRIAL_RUNS; run++) {
      const ms = elapsedMs(() => variant.run());
      if (ms < best.ms) best = { variant, ms };
      if (ms > LONG_RUN_MS && ms > CLEARLY_SLOWER * best.ms) break;
    }
  }
  return best.variant;
}
