// When a world is saved: on request, on a timer and at exit. Checkpoints run one at a time. Their instant is in a
// promise callback, so never in the middle of the game's synchronous calls, and the rest of their work is done in
// slices. While the event loop is blocked they cannot run, and `tick()` saves instead.

import { fail, HinterlandError, isOutOfMemory } from '../base/errors.js';
import { type ExitListener, listenForExit, stopListening } from './at-exit.js';
import { backUp } from './backup.js';
import { BlockedLoop } from './blocked-loop.js';
import { storageFailure } from './file/failures.js';
import type { SavedWorld } from './saved-world.js';
import { Bursts } from './saving/bursts.js';
import { Pacer } from './saving/pacer.js';
import type { WorldFiles } from './world-files.js';

const MIN_RETRY_MS = 100;
const MAX_TIMER_MS = 2 ** 31 - 1;
/** A tick in this last share of the interval starts the checkpoint, which then has the whole pause before the next tick. */
const EARLY_SHARE = 1 / 16;

export interface CheckpointSettings {
  readonly intervalMs: number;
  /** Writes are refused while a failed checkpoint has left more than this unsaved. */
  readonly maxUnsavedBytes: number;
  readonly onError: ((error: HinterlandError) => void) | undefined;
  /** Applies what is still queued, before the last checkpoint, and returns what that threw. */
  finishWrites(): unknown;
  /** Evicts a little of what a checkpoint has made evictable. True if there is more. */
  evictSlice(): boolean;
}

/** A checkpoint that has reached the disk. The times are those of `performance.now()`. */
export interface CheckpointReport {
  readonly startedAt: number;
  readonly endedAt: number;
  readonly bytes: number;
}

function ignore(): void {}

export class Checkpoints implements ExitListener {
  /** How many have written something, and how many have failed, since the world was opened. */
  successes = 0;
  failures = 0;
  /** The last that wrote something. */
  last: CheckpointReport | undefined = undefined;
  private readonly saved: SavedWorld;
  private readonly files: WorldFiles;
  private readonly settings: CheckpointSettings;
  /** Whether a checkpoint is scheduled. If so, `beforeWrite` has nothing to do. */
  private isDue = false;
  private timer: NodeJS.Timeout | undefined = undefined;
  /** When the timer will fire. */
  private dueAt = Infinity;
  /** Resolves when every checkpoint requested so far has finished. */
  private idle: Promise<void> = Promise.resolve();
  private waiting: Promise<void> | undefined = undefined;
  private readonly backups = new Set<Promise<void>>();
  private closing: Promise<void> | undefined = undefined;
  private closedBecause: string | undefined = undefined;
  private unreported: HinterlandError | undefined = undefined;
  /** What every write throws, until a checkpoint succeeds. */
  private refusal: HinterlandError | undefined = undefined;
  private needsSaveAtExit = false;
  private readonly bursts = new Bursts();
  /** Whether a caller of the next checkpoint, such as `backUp` or `close`, needs one that bypasses the log. */
  private isOrdinaryDue = false;
  private isIntervalOver = false;
  private readonly blockedLoop: BlockedLoop;
  private readonly pacer: Pacer;

  constructor(saved: SavedWorld, files: WorldFiles, settings: CheckpointSettings) {
    this.saved = saved;
    this.files = files;
    this.settings = settings;
    this.blockedLoop = new BlockedLoop(Math.max(settings.intervalMs, MIN_RETRY_MS));
    this.pacer = new Pacer(settings.intervalMs);
  }

  /** Call it once the world has opened. */
  start(): void {
    if (this.isWriter) listenForExit(this);
  }

  checkOpen(): void {
    if (this.closedBecause !== undefined) fail('CLOSED', this.closedBecause);
  }

  beforeWrite(): void {
    if (this.isDue) return;
    this.checkWritable();
    const { unreported } = this;
    this.unreported = undefined;
    if (this.refusal !== undefined) throw this.refusal;
    if (unreported !== undefined) throw unreported;
    this.isDue = this.needsSaveAtExit = true;
    this.schedule(this.settings.intervalMs);
  }

  beforeIssuing(end: number): void {
    this.beforeWrite();
    this.files.reservation?.reserve(end);
  }

  /** Saves on this thread if the event loop has been blocked for a whole interval. */
  afterTick(): void {
    const isRunning = this.isWriter && this.closedBecause === undefined && this.closing === undefined;
    if (!isRunning) return;
    const leftMs = this.dueAt - performance.now();
    if (leftMs > 0 && leftMs < this.settings.intervalMs * EARLY_SHARE) this.reschedule(0);
    if (!this.blockedLoop.isOverdue()) return;
    const startedAt = performance.now();
    try {
      this.endInterval();
      this.saved.stage();
      this.noteSuccess(startedAt, this.saved.records.commitSync());
    } catch (cause) {
      const error = this.noteFailure(cause);
      if (this.settings.onError === undefined) throw error;
      this.settings.onError(error);
      return;
    } finally {
      this.blockedLoop.restart();
    }
    while (this.settings.evictSlice());
  }

  /**
   * Runs the commands that were saved with the opened checkpoint. These writes are allowed even in a read-only world.
   */
  whileRecovering(work: () => void): void {
    this.isDue = true;
    try {
      work();
    } finally {
      this.recheckWrites();
    }
    if (this.isWriter) this.beforeWrite();
  }

  async request(): Promise<void> {
    this.checkWritable();
    // A shard needs many quick checkpoints, and leaves the ordinary ones to the timer.
    if (this.saved.store.realm !== undefined) return this.enqueue(true);
    this.bursts.noteRequest();
    await this.enqueue(this.bursts.isInBurst).finally(() => this.bursts.noteAnswer());
  }

  async backUp(path: string): Promise<void> {
    this.checkUsable();
    const backup = backUp(this.saved, path, this.isWriter ? this.enqueue() : Promise.resolve());
    this.backups.add(backup);
    await backup.finally(() => this.backups.delete(backup));
  }

  /** If saving fails, the world stays open. */
  async close(saves: boolean): Promise<void> {
    if (this.closing === undefined) {
      const isSaved = saves && this.isWriter;
      const commandError = isSaved ? this.finishWrites() : undefined;
      if (isOutOfMemory(commandError)) throw commandError;
      this.recheckWrites();
      this.closing = this.shutDown(isSaved);
      if (commandError !== undefined) await this.closing.then(() => Promise.reject(commandError));
    }
    await this.closing;
  }

  /** Makes every later call throw CLOSED. Only the writes that are already staged can still be saved. */
  abandon(reason: string): void {
    this.closedBecause = reason;
    this.recheckWrites();
  }

  beforeExit(): void {
    if (this.closing !== undefined) return;
    const commandError = this.finishWrites();
    if (!this.needsSaveAtExit) return;
    this.needsSaveAtExit = false;
    // No later call can report an error, so it is left unhandled and ends the process.
    this.enqueue().then(
      () => commandError === undefined || Promise.reject(commandError),
      (error) => this.settings.onError !== undefined || Promise.reject(error),
    );
  }

  onExit(): void {
    this.files.reservation?.releaseUnused(this.saved.store.ids.next);
  }

  get isClosed(): boolean {
    return this.closedBecause !== undefined;
  }

  get isWriter(): boolean {
    return this.files.reservation !== undefined;
  }

  private checkUsable(): void {
    this.checkOpen();
    if (this.closing !== undefined) fail('CLOSED', 'this world is being closed');
  }

  private checkWritable(): void {
    this.checkUsable();
    if (!this.isWriter) fail('READ_ONLY', `${this.files.directory} was opened with readOnly`);
  }

  private finishWrites(): unknown {
    this.unreported = this.refusal = undefined;
    return this.closedBecause === undefined ? this.settings.finishWrites() : undefined;
  }

  private schedule(delayMs: number): void {
    if (this.timer !== undefined || delayMs === Infinity) return;
    this.timer = setTimeout(() => this.onTimer(), Math.min(delayMs, MAX_TIMER_MS)).unref();
    this.dueAt = performance.now() + delayMs;
  }

  private reschedule(delayMs: number): void {
    this.cancelTimer();
    this.schedule(delayMs);
  }

  private onTimer(): void {
    this.isIntervalOver = true;
    this.dueAt = Infinity;
    // A checkpoint that is still running has taken a whole interval, so it stops pausing between slices.
    this.pacer.hurryUntil(this.idle);
    this.enqueueUnhurried(true).catch(ignore);
  }

  private cancelTimer(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.dueAt = Infinity;
  }

  /** For a checkpoint that someone waits for. */
  private enqueue(mayLog = false): Promise<void> {
    return this.pacer.hurryUntil(this.enqueueUnhurried(mayLog));
  }

  private enqueueUnhurried(mayLog = false): Promise<void> {
    this.isOrdinaryDue ||= !mayLog;
    this.waiting ??= this.idle.then(() => this.run());
    this.idle = this.waiting.catch(ignore);
    return this.waiting;
  }

  private async run(): Promise<void> {
    const { saved, settings, pacer } = this;
    const startedAt = performance.now();
    this.waiting = undefined;
    try {
      const isLogged = this.seal();
      await pacer.repeat(() => saved.finishStep(), startedAt);
      this.noteSuccess(startedAt, await saved.records.commit());
      if (!isLogged) this.bursts.noteOrdinary(startedAt);
    } catch (cause) {
      const error = this.noteFailure(cause);
      if (settings.onError === undefined) this.unreported = error;
      // If the handler throws, that is an uncaught exception and not this checkpoint's failure.
      else queueMicrotask(() => settings.onError?.(error));
      throw error;
    }
    // Eviction stops as soon as another checkpoint is waiting, and goes on after that one.
    const isLast = (): boolean => this.waiting === undefined && this.closing === undefined;
    await pacer.repeat(() => this.closedBecause === undefined && settings.evictSlice() && isLast());
  }

  /** True if the checkpoint goes to the log. That leaves the timer running, so that an ordinary one follows. */
  private seal(): boolean {
    const { saved, isIntervalOver } = this;
    const isOpen = this.closedBecause === undefined;
    const mayLog = isOpen && !this.isOrdinaryDue && (!isIntervalOver || this.bursts.isTooSoonForOrdinary);
    this.isOrdinaryDue = this.isIntervalOver = false;
    if (mayLog && isIntervalOver && this.timer !== undefined) this.reschedule(this.settings.intervalMs);
    if (mayLog && saved.sealLogged()) return true;
    this.endInterval();
    if (isOpen) saved.seal();
    else saved.records.pending.seal();
    if (isOpen && (this.bursts.isInBurst || saved.store.realm !== undefined)) saved.log.open();
    return false;
  }

  /** Makes the next write pass through `beforeWrite`, which a move that joins deferred ones would not. */
  private recheckWrites(): void {
    this.saved.store.clock.flushWrites();
    this.isDue = false;
  }

  private endInterval(): void {
    this.recheckWrites();
    this.cancelTimer();
  }

  private noteSuccess(startedAt: number, bytes: number): void {
    this.unreported = this.refusal = undefined;
    if (bytes === 0) return;
    this.successes++;
    this.last = { startedAt, endedAt: performance.now(), bytes };
  }

  /**
   * `maxUnsavedBytes` is checked only here, so writes never start to fail in the middle of the game's synchronous
   * calls.
   */
  private noteFailure(cause: unknown): HinterlandError {
    const { intervalMs, maxUnsavedBytes } = this.settings;
    const error = storageFailure(`save ${this.files.directory}`, cause);
    this.failures++;
    this.saved.log.close();
    this.recheckWrites();
    this.schedule(Math.max(intervalMs, MIN_RETRY_MS));
    if (this.saved.records.pending.bytes > maxUnsavedBytes) {
      const message = `more than half of maxBytes is unsaved, so writes are refused until a checkpoint succeeds`;
      this.refusal = new HinterlandError('STORAGE_FAILED', `${message}: ${error.message}`, { cause: error });
    }
    return error;
  }

  private async shutDown(saves: boolean): Promise<void> {
    try {
      if (saves) await this.enqueue();
    } catch (error) {
      this.closing = undefined;
      throw error;
    }
    // Waits for requested checkpoints and backups. lmdb crashes if it is closed during a backup.
    this.cancelTimer();
    await Promise.allSettled([this.idle, ...this.backups]);
    this.cancelTimer();
    this.abandon('this world has been closed');
    this.onExit();
    stopListening(this);
    await this.files.close();
  }
}
