import { CASES, type CaseId } from '../cases.js';
import { drifted } from '../workload/aging.js';
import { type Crowd, makeCrowd, type WorldName } from '../workload/crowd.js';
import { Loader, type State } from '../workload/states.js';
import type { Options } from './options.js';
import { FULL_PACE, QUICK_PACE, type Side, type Timing, time, verify } from './race.js';
import { formatCount, formatValue, type Row } from './rows.js';

export interface Suite {
  /** Called once for each world, size and state. */
  run(bench: Bench): Promise<void>;
  minSize?: number;
  /** Runs once, on the uniform world at this size, whatever worlds and sizes were asked for. */
  fixedSize?: number;
  /** It makes its worlds with `bench.loader`, so it can run in every state. Other suites run only as `fresh`. */
  anyState?: boolean;
}

export type Measurement = Pick<Row, 'id' | 'variant' | 'value' | 'details'>;

export const formatTiming = ({ name, ns }: Timing): string => `${name} ${formatValue(ns, 'ns')}`;

/** What a suite is given: one world at one size and in one state, and the means to time work and report on it. */
export class Bench {
  readonly loader: Loader;
  /** How many results an operation of the last race gave. */
  private resultsEach = 0;

  constructor(
    readonly world: WorldName,
    readonly size: number,
    state: State,
    readonly options: Options,
    private readonly publish: (measurement: Measurement) => void,
  ) {
    this.loader = new Loader(state);
  }

  /** The entities, where they are when timing starts. */
  crowd(size = this.size): Crowd {
    const crowd = makeCrowd(this.world, size, this.options.data);
    return this.loader.isAged ? drifted(crowd) : crowd;
  }

  /** False for a case that `--floors` leaves out. */
  wants(id: CaseId): boolean {
    return !this.options.floors || (CASES[id].floor ?? CASES[id].limit) !== undefined;
  }

  /** Checks that the sides agree, then times them. Each run of a side does `operations` operations. */
  async race(sides: readonly Side[], operations = 1): Promise<Timing[]> {
    const { results, runMs } = verify(sides);
    const timings = await this.time(sides, operations, Math.max(...runMs));
    this.resultsEach = results / operations;
    return timings;
  }

  /** Times sides that have been checked, or that do different work. */
  time(sides: readonly Side[], operations = 1, slowestMs = 0): Promise<Timing[]> {
    this.resultsEach = 0;
    return time(sides, operations, this.options.quick ? QUICK_PACE : FULL_PACE, slowestMs);
  }

  /** Reports how many times faster `ours` is than a peer or, in a case with no peer, how many times slower. */
  compare(id: CaseId, ours: Timing, theirs: Timing, variant = ''): void {
    const results = this.resultsEach > 0 ? [`${formatCount(this.resultsEach)} results`] : [];
    const details = [formatTiming(ours), formatTiming(theirs), ...results].join(', ');
    this.report(id, CASES[id].peer ? theirs.ns / ours.ns : ours.ns / theirs.ns, variant, details);
  }

  report(id: CaseId, value: number, variant = '', details = ''): void {
    if (this.wants(id)) this.publish({ id, variant, value, details });
  }
}
