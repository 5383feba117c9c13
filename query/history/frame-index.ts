// The trees over one space's steps in one frame. Each is built when a query first needs it.

import { type Frame, Step, stepStride } from '../../storage/history/frame.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import type { Probe } from './probes.js';
import { StepTree, type StepVisitor } from './step-tree.js';

/** A step of more than this many cells is a leap. Leaps are indexed apart, or each would stretch its run's box. */
const LEAP_CELLS = 1 / 8;

/** Some consecutive runs of the frame. */
class Part {
  readonly firstRun: number;
  readonly endRun: number;
  private readonly table: Archetype;
  /** Starts and ends in the frame's steps. Each leap is a run of its own. */
  private readonly runs: number[] = [];
  private readonly leaps: number[] = [];
  private runTree: StepTree | undefined = undefined;
  private leapStarts: StepTree | undefined = undefined;
  private leapPaths: StepTree | undefined = undefined;

  constructor(table: Archetype, frame: Frame, space: number, firstRun: number, leapLength: number) {
    this.table = table;
    this.firstRun = firstRun;
    this.endRun = frame.runCount;
    const stride = stepStride(table.geometryCount);
    for (let run = firstRun; run < frame.runCount; run++) {
      if (frame.runSpaces[run] !== space) continue;
      const end = run + 1 < frame.runCount ? frame.runs[run + 1] : frame.length;
      let start = frame.runs[run];
      for (let step = start; step < end; step += stride) {
        if (!isLeap(frame.steps, step, table.geometryCount, leapLength)) continue;
        if (start < step) this.runs.push(start, step);
        start = step + stride;
        this.leaps.push(step, start);
      }
      if (start < end) this.runs.push(start, end);
    }
  }

  search(steps: Float64Array, probe: Probe, visitor: StepVisitor, isMidStep: boolean): void {
    const { table, runs, leaps } = this;
    if (runs.length > 0) {
      this.runTree ??= new StepTree(table, steps, runs, true);
      this.runTree.search(probe, visitor);
    }
    if (leaps.length === 0) return;
    if (isMidStep) this.leapPaths ??= new StepTree(table, steps, leaps, true);
    else this.leapStarts ??= new StepTree(table, steps, leaps, false);
    (isMidStep ? this.leapPaths : this.leapStarts)?.search(probe, visitor);
  }
}

function isLeap(steps: Float64Array, step: number, width: number, leapLength: number): boolean {
  for (let at = step + Step.before; at < step + Step.before + width; at++)
    if (Math.abs(steps[at + width] - steps[at]) > leapLength) return true;
  return false;
}

export class FrameIndex {
  private version = 0;
  private readonly partsBySpace = new Map<number, Part[]>();

  /** With `isMidStep` it looks along the steps, and otherwise only where they start. */
  search(
    table: Archetype,
    frame: Frame,
    space: number,
    cellSize: number,
    probe: Probe,
    visitor: StepVisitor,
    isMidStep: boolean,
  ): void {
    for (const part of this.catchUp(table, frame, space, cellSize)) part.search(frame.steps, probe, visitor, isMidStep);
  }

  /**
   * The frame of the tick under way grows between queries. New runs become a new part, which takes in the parts before
   * it that are not much larger. That keeps the parts few, and indexes each run only a few times.
   */
  private catchUp(table: Archetype, frame: Frame, space: number, cellSize: number): Part[] {
    const { partsBySpace } = this;
    if (this.version !== frame.version) partsBySpace.clear();
    this.version = frame.version;
    const parts = partsBySpace.get(space) ?? [];
    let firstRun = parts.length > 0 ? parts[parts.length - 1].endRun : 0;
    if (firstRun === frame.runCount) return parts;
    while (parts.length > 0 && firstRun - parts[parts.length - 1].firstRun <= (frame.runCount - firstRun) * 2)
      firstRun = (parts.pop() as Part).firstRun;
    parts.push(new Part(table, frame, space, firstRun, cellSize * LEAP_CELLS));
    partsBySpace.set(space, parts);
    return parts;
  }
}
