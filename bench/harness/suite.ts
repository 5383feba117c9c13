import { type Crowd, makeCrowd, type WorldName } from '../workload/crowd.js';
import type { Options } from './options.js';
import { FULL_PACE, type Pace, QUICK_PACE, type Side, type Timing, time, verify } from './race.js';
import { formatCount, type Result, type Row } from './rows.js';

export interface Suite {
  /** Called once for each world and size. */
  run(bench: Bench): Promise<void>;
  minSize?: number;
  /** Runs this one case, whatever worlds and sizes were asked for. */
  only?: { world: WorldName; size: number };
}

/** A peer's timing, and how many times faster hinterland should be. */
export interface Goal {
  peer: string;
  atLeast: number;
  /** Small worlds are held only to libraries. */
  handWritten?: boolean;
}

/** Below this size the target is to be no slower than any library. */
export const LARGE_WORLD = 100_000;

/** What a suite is given: one world at one size, and the means to time work and report on it. */
export class Bench {
  /** Added to the name of each row. */
  label = '';
  readonly pace: Pace;
  /** The size of the last checked answer, for each operation. */
  private results = 0;

  constructor(
    private readonly suite: string,
    readonly world: WorldName,
    readonly size: number,
    readonly options: Options,
    private readonly publish: (row: Row) => void,
  ) {
    this.pace = { ...(options.quick ? QUICK_PACE : FULL_PACE) };
  }

  crowd(size = this.size): Crowd {
    return makeCrowd(this.world, size, this.options.data);
  }

  /** Checks that the sides agree, then times them. Each run of a side does `operations` operations. */
  race(sides: readonly Side[], operations = 1): Promise<Timing[]> {
    const { results, runMs } = verify(sides);
    this.results = results / operations;
    return this.time(sides, operations, Math.max(...runMs));
  }

  /** Times sides that have been checked, or that do different work. */
  time(sides: readonly Side[], operations = 1, slowestMs = 0): Promise<Timing[]> {
    return time(sides, operations, this.pace, slowestMs);
  }

  /** How many results an operation of the last race gave, in words. */
  found(what: string): string {
    return `${formatCount(this.results)} ${what}`;
  }

  /** Reports how many times faster than a peer hinterland is. */
  speedUp(work: string, ours: Timing, theirs: Timing, goal: Goal, note?: string): void {
    const smallTarget = goal.handWritten ? undefined : { atLeast: 1 };
    const target = this.size >= LARGE_WORLD ? { atLeast: goal.atLeast } : smallTarget;
    const value = theirs.ns / ours.ns;
    this.report({ section: 'speed', work, value, unit: 'times', target, against: goal.peer, ours, theirs, note });
  }

  /** Reports how many times slower a hard case is than its baseline. */
  slowDown(work: string, ours: Timing, theirs: Timing, atMost: number): void {
    const target = this.size >= LARGE_WORLD ? { atMost } : undefined;
    this.report({ section: 'cliffs', work, value: ours.ns / theirs.ns, unit: 'times', target, ours, theirs });
  }

  report(result: Result): void {
    this.publish({ ...result, work: result.work + this.label, suite: this.suite, world: this.world, size: this.size });
  }
}
