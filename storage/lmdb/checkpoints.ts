// When a world is saved: on request, on a timer and at exit; one checkpoint at a time. A checkpoint is staged from a
// promise callback, so never in the middle of a run of synchronous calls.

import { fail, type HinterlandError, isOutOfMemory } from '../errors.js';
import { type ExitListener, listenForExit, stopListening } from './at-exit.js';
import { backUp } from './backup.js';
import { storageFailure } from './file/failures.js';
import type { SavedWorld } from './saved-world.js';
import type { WorldFiles } from './world-files.js';

const MIN_RETRY_MS = 100;
const MAX_TIMER_MS = 2 ** 31 - 1;

export interface CheckpointSettings {
  readonly intervalMs: number;
  readonly onError: ((error: HinterlandError) => void) | undefined;
  /** Applies what is still queued, before the last checkpoint, and returns what that threw. */
  finishWrites(): unknown;
  afterCommit(): void;
}

function ignore(): void {}

export class Checkpoints implements ExitListener {
  private readonly saved: SavedWorld;
  private readonly files: WorldFiles;
  private readonly settings: CheckpointSettings;
  /** Whether a checkpoint is due, which also means that a write needs no further check. */
  private isDue = false;
  private timer: NodeJS.Timeout | undefined = undefined;
  /** Settles when every checkpoint and backup so far has. */
  private idle: Promise<void> = Promise.resolve();
  private waiting: Promise<void> | undefined = undefined;
  private readonly backups = new Set<Promise<void>>();
  private closing: Promise<void> | undefined = undefined;
  private closedBecause: string | undefined = undefined;
  private unreported: HinterlandError | undefined = undefined;
  private needsSaveAtExit = false;

  constructor(saved: SavedWorld, files: WorldFiles, settings: CheckpointSettings) {
    this.saved = saved;
    this.files = files;
    this.settings = settings;
  }

  /** For a world that has opened. */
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
    if (unreported !== undefined) throw unreported;
    this.isDue = this.needsSaveAtExit = true;
    this.schedule(this.settings.intervalMs);
  }

  beforeQueueing(): void {
    if (!this.isDue) this.checkWritable();
  }

  beforeIssuing(end: number): void {
    this.beforeQueueing();
    this.files.reservation?.reserve(end);
  }

  async request(): Promise<void> {
    this.checkWritable();
    await this.enqueue();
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
      this.isDue = false;
      this.closing = this.shutDown(isSaved);
      if (commandError !== undefined) await this.closing.then(() => Promise.reject(commandError));
    }
    await this.closing;
  }

  /** For when the world in memory is no longer sound. What has been staged is still saved, and nothing else. */
  abandon(reason: string): void {
    this.closedBecause = reason;
    this.saved.regions.lull.walk = undefined;
    this.isDue = false;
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
    this.files.reservation?.settle(this.saved.store.directory.nextId);
  }

  private get isWriter(): boolean {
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
    this.unreported = undefined;
    return this.closedBecause === undefined ? this.settings.finishWrites() : undefined;
  }

  private schedule(delayMs: number): void {
    if (this.timer !== undefined || delayMs === Infinity) return;
    this.timer = setTimeout(() => this.enqueue().catch(ignore), Math.min(delayMs, MAX_TIMER_MS)).unref();
  }

  private cancelTimer(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private enqueue(): Promise<void> {
    this.waiting ??= this.idle.then(() => this.run());
    this.idle = this.waiting.catch(ignore);
    return this.waiting;
  }

  private async run(): Promise<void> {
    const { saved, settings } = this;
    this.waiting = undefined;
    this.isDue = false;
    this.cancelTimer();
    try {
      if (this.closedBecause === undefined) saved.stage();
      await saved.records.commit();
    } catch (cause) {
      const error = storageFailure(`save ${this.files.directory}`, cause);
      this.isDue = false;
      this.schedule(Math.max(settings.intervalMs, MIN_RETRY_MS));
      if (settings.onError === undefined) this.unreported = error;
      // If the handler throws, that is an uncaught exception and not this checkpoint's failure.
      else queueMicrotask(() => settings.onError?.(error));
      throw error;
    }
    this.unreported = undefined;
    if (this.closedBecause === undefined) settings.afterCommit();
  }

  private async shutDown(saves: boolean): Promise<void> {
    try {
      if (saves) await this.enqueue();
    } catch (error) {
      this.closing = undefined;
      throw error;
    }
    // Checkpoints that were asked for go ahead; lmdb crashes if it is closed during a backup.
    this.cancelTimer();
    await Promise.allSettled([this.idle, ...this.backups]);
    this.cancelTimer();
    this.abandon('this world has been closed');
    this.onExit();
    stopListening(this);
    await this.files.close();
  }
}
