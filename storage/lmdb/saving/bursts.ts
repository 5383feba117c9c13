// Detects a game that awaits one checkpoint after another. Only then is the `RowLog` used, since after an ordinary
// checkpoint every region can be evicted and nothing has to be replayed.

/** A burst starts once this many checkpoints in a row were each requested within `MAX_GAP_MS` of the last. */
const MIN_REQUESTS = 3;
const MAX_GAP_MS = 200;
/** In a burst, ordinary checkpoints get at most this share of the time, since they delay the awaited ones. */
const ORDINARY_SHARE = 1 / 4;

export class Bursts {
  private requests = 0;
  private unanswered = 0;
  private answeredAt = -Infinity;
  private nextOrdinaryAt = -Infinity;

  get isInBurst(): boolean {
    return this.requests >= MIN_REQUESTS && this.isBusy;
  }

  /** Whether the timer's checkpoint should go to the log too. */
  get isTooSoonForOrdinary(): boolean {
    return performance.now() < this.nextOrdinaryAt;
  }

  noteRequest(): void {
    this.requests = this.isBusy ? this.requests + 1 : 0;
    this.unanswered++;
  }

  noteAnswer(): void {
    this.unanswered--;
    this.answeredAt = performance.now();
  }

  /** For an ordinary checkpoint that has just reached the disk. */
  noteOrdinary(startedAt: number): void {
    if (this.isInBurst) this.nextOrdinaryAt = startedAt + (performance.now() - startedAt) / ORDINARY_SHARE;
  }

  private get isBusy(): boolean {
    return this.unanswered > 0 || performance.now() - this.answeredAt < MAX_GAP_MS;
  }
}
