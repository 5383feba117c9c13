// What `world.share` does. The world stays locked until every job that was sent to a worker has been answered or its
// thread has exited, whatever the callback does. Only then are the workers' commands queued, in the order of the jobs.

import { checkFunction } from '../../storage/base/checks.js';
import { fail } from '../../storage/base/errors.js';
import { Global, Section } from '../../storage/layout/globals.js';
import { Scratch } from '../../storage/layout/scratch.js';
import { OVERREAD_WORDS } from '../../storage/memory/heap.js';
import type { Store } from '../../storage/store.js';
import type { Command, CommandQueue } from '../../storage/writes/commands/commands.js';
import type { LandHost } from '../worker-paging/land-host.js';

const LOCK_REASON = 'the world is shared with worker threads; queue commands, or write once share() has settled';
const WORKSPACE_SCRATCH_AREAS = Math.floor(Section.workspaceWords / Scratch.shortWords);

/** A request to a worker. Once the promise is settled, the worker has stopped reading. */
type Job = Promise<{ readonly commands: readonly Command[] }>;

export class Sharing {
  /** Loads regions for the workers. Only a persistent world has one. */
  land: LandHost | undefined = undefined;
  private readonly store: Store;
  private readonly queue: CommandQueue;
  /** Undefined unless the callback of a share is running. */
  private jobs: Job[] | undefined = undefined;
  private readonly listeners: ((isRejected: boolean) => void)[] = [];
  private readonly scratchByThread = new Map<object, number>();

  constructor(store: Store, queue: CommandQueue) {
    this.store = store;
    this.queue = queue;
  }

  async share<Result>(callback: () => Result): Promise<Awaited<Result>> {
    const { store } = this;
    checkFunction(callback, 'share');
    store.checkNoTransaction('share');
    if (store.lockedBecause !== undefined) fail('WRITE_LOCKED', store.lockedBecause);

    const jobs: Job[] = [];
    // The workers read at this time, so the next write must come later.
    store.clock.read();
    this.land?.beginShare();
    if (!store.isPersistent) store.workspace.take('share');
    store.lockedBecause = LOCK_REASON;
    this.jobs = jobs;
    let isRejected = true;
    try {
      const result = await this.runAndWait(callback, jobs);
      const answers = await Promise.all(jobs);
      this.queue.adopt(answers.map(({ commands }) => commands));
      isRejected = false;
      return result;
    } finally {
      for (const listener of this.listeners.splice(0)) listener(isRejected);
      if (!store.isPersistent) store.workspace.release();
      else for (const area of this.scratchByThread.values()) store.heap.free(area, Scratch.words);
      this.scratchByThread.clear();
      store.lockedBecause = undefined;
      this.land?.endShare(isRejected);
    }
  }

  checkOpen(call: string): void {
    if (this.jobs === undefined) fail('NOT_SHARED', `${call} works only inside the callback of world.share()`);
  }

  /** The address of a thread's scratch area. A persistent world loads and saves during a share, so it allocates them. */
  scratchFor(thread: object): number {
    const { isPersistent, heap } = this.store;
    const address =
      this.scratchByThread.get(thread) ?? (isPersistent ? heap.allocate(Scratch.words) : this.borrowScratch());
    this.scratchByThread.set(thread, address);
    return address;
  }

  /**
   * Nothing is updated or allocated during a share, so the areas lie above the heap, and in a full world in the
   * workspace. Allocating them would make the layout and snapshots depend on the workers.
   */
  private borrowScratch(): number {
    const { arena } = this.store;
    const index = this.scratchByThread.size;
    const aboveHeap = arena.i32[Global.heapTop] + index * Scratch.words;
    if (arena.growTo(aboveHeap + Scratch.words + OVERREAD_WORDS)) return aboveHeap;
    const inWorkspace = [...this.scratchByThread.values()].filter((area) => area < Section.heap).length;
    if (inWorkspace === WORKSPACE_SCRATCH_AREAS) {
      fail('OUT_OF_MEMORY', `a world this near its maxBytes of ${arena.maxBytes} has room for only ${index} threads`);
    }
    return Section.workspace + inWorkspace * Scratch.shortWords;
  }

  /** Keeps the world locked until the job settles. */
  add(job: Job): void {
    // Prevents an unhandled rejection. `share` reports the failure later.
    job.catch(() => {});
    this.jobs?.push(job);
  }

  onEnd(listener: (isRejected: boolean) => void): void {
    this.listeners.push(listener);
  }

  private async runAndWait<Result>(callback: () => Result, jobs: Job[]): Promise<Awaited<Result>> {
    try {
      return await callback();
    } finally {
      this.jobs = undefined;
      await Promise.allSettled(jobs);
    }
  }
}
