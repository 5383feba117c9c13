// What an open transaction must do when it ends. Each write adds the step that would undo it, and whatever must wait
// for the outcome, such as an event, adds a step for the commit. Nested transactions share one log.

import type { Reserve, ReserveMark } from '../memory/reserve.js';

type Step = () => void;

/** How long the log was when a transaction began. */
export interface LogMark {
  readonly undoCount: number;
  readonly commitCount: number;
  readonly reserved: ReserveMark;
}

export class UndoLog {
  /** A write adds the memory that its undo may need, before it changes anything. */
  readonly reserve: Reserve;
  private readonly undoSteps: Step[] = [];
  private readonly commitSteps: Step[] = [];

  constructor(reserve: Reserve) {
    this.reserve = reserve;
  }

  /** The steps run newest first, so each finds the world as its write left it. */
  onUndo(step: Step): void {
    this.undoSteps.push(step);
  }

  /** The steps run in order, once the outermost transaction has succeeded. */
  onCommit(step: Step): void {
    this.commitSteps.push(step);
  }

  mark(): LogMark {
    return { undoCount: this.undoSteps.length, commitCount: this.commitSteps.length, reserved: this.reserve.mark() };
  }

  undoTo({ undoCount, commitCount, reserved }: LogMark): void {
    this.reserve.release(reserved);
    this.commitSteps.length = commitCount;
    while (this.undoSteps.length > undoCount) (this.undoSteps.pop() as Step)();
  }

  commit({ reserved }: LogMark): void {
    this.reserve.release(reserved);
    for (const step of this.commitSteps) step();
  }
}
