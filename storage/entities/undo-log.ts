// What an open transaction must do when it ends. Each write adds the step that would undo it, and whatever must wait
// for the outcome, such as an event, adds a step for the commit. Nested transactions share one log.

type Step = () => void;

/** How long the log was when a transaction began. */
export interface LogMark {
  readonly undoCount: number;
  readonly commitCount: number;
}

export class UndoLog {
  private readonly undoSteps: Step[] = [];
  private readonly commitSteps: Step[] = [];

  /** The steps run newest first, so each finds the world as its write left it. */
  onUndo(step: Step): void {
    this.undoSteps.push(step);
  }

  /** The steps run in order, once the outermost transaction has succeeded. */
  onCommit(step: Step): void {
    this.commitSteps.push(step);
  }

  mark(): LogMark {
    return { undoCount: this.undoSteps.length, commitCount: this.commitSteps.length };
  }

  undoTo({ undoCount, commitCount }: LogMark): void {
    this.commitSteps.length = commitCount;
    while (this.undoSteps.length > undoCount) (this.undoSteps.pop() as Step)();
  }

  commit(): void {
    for (const step of this.commitSteps) step();
  }
}
