// Notices a game loop that never lets the event loop turn, such as one that only awaits resolved promises.

export class BlockedLoop {
  private readonly limitMs: number;
  /** When `isOverdue` was first called in this turn of the event loop. */
  private since: number | undefined = undefined;

  constructor(limitMs: number) {
    this.limitMs = limitMs;
  }

  /** Whether an earlier call came at least `limitMs` ago, with no turn of the event loop since. */
  isOverdue(): boolean {
    if (this.limitMs === Infinity) return false;
    if (this.since !== undefined) return performance.now() - this.since >= this.limitMs;
    this.restart();
    setImmediate(() => {
      this.since = undefined;
    });
    return false;
  }

  /** Counts from now, after `isOverdue` has returned true. */
  restart(): void {
    this.since = performance.now();
  }
}
