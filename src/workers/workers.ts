import type { Events } from '../../query/interest/poller.js';
import { show } from '../../storage/base/checks.js';
import { fail, HinterlandError } from '../../storage/base/errors.js';
import type { ObserverOptions } from '../observers/observer-options.js';
import type { World } from '../world/world.js';
import type { Answer, Packed } from './protocol.js';
import type { Thread } from './thread.js';
import { WorkerObserver } from './worker-observer.js';

export type AnyTasks = Record<string, (...args: unknown[]) => unknown>;
type ArgumentsOf<Task> = Task extends (...args: infer Arguments) => unknown ? Arguments : never;
type ResultOf<Task> = Task extends (...args: never) => infer Result ? Awaited<Result> : never;

/** Prevents an unhandled rejection if the caller ignores the promise. `share` reports the same failure. */
function markHandled<Result>(promise: Promise<Result>): Promise<Result> {
  promise.catch(() => {});
  return promise;
}

function resetIfAlive(observer: WorkerObserver): void {
  if (!observer.isDisposed) observer.reset();
}

function listAt<List extends Uint8Array | Float64Array>({ items, ends }: Packed<List>, index: number): List {
  return items.subarray(index === 0 ? 0 : ends[index - 1], ends[index]) as List;
}

/** Threads that read one world's memory. `poll`, `encode`, `run` and `runOn` work inside `world.share`. */
export class Workers<Tasks = AnyTasks> {
  private readonly world: World;
  private readonly all: readonly Thread[];
  private observersMade = 0;

  /** @internal */
  constructor(world: World, threads: readonly Thread[]) {
    this.world = world;
    this.all = threads;
    world.store.arena.onRelease.add(this.stop);
  }

  /** How many threads there are. */
  get threads(): number {
    return this.all.length;
  }

  /** `world.observe`, on the thread that has the fewest observers. */
  observe(options: ObserverOptions): WorkerObserver {
    const thread = this.all.reduce((best, next) => (next.observerCount < best.observerCount ? next : best));
    thread.checkAlive();
    return new WorkerObserver(this.world, thread, this.observersMade++, options);
  }

  /** Polls these observers, each on its own thread. The caller owns the results, which are in the same order. */
  poll(observers: Iterable<WorkerObserver>): Promise<Events<Float64Array>[]> {
    return this.read('poll', observers, (ids: Packed<Float64Array>, index) => ({
      entered: listAt(ids, index * 3),
      left: listAt(ids, index * 3 + 1),
      changed: listAt(ids, index * 3 + 2),
    }));
  }

  /** The same, as a packet for each observer. Each is the whole of its own `ArrayBuffer`. */
  encode(observers: Iterable<WorkerObserver>): Promise<Uint8Array<ArrayBuffer>[]> {
    // A copy, since sending the `buffer` of a view would give a client the packets of other players.
    return this.read('encode', observers, (bytes: Packed<Uint8Array>, index) => {
      const packet = listAt(bytes, index).slice();
      this.world.poller.countPacket(packet.length);
      return packet;
    });
  }

  /** Runs a task on every thread, with a copy of the arguments, and gives the results by thread. */
  run<Name extends keyof Tasks & string>(
    name: Name,
    ...args: ArgumentsOf<Tasks[Name]>
  ): Promise<ResultOf<Tasks[Name]>[]> {
    this.begin('run');
    return markHandled(Promise.all(this.all.map((_, thread) => this.runOn(thread, name, ...args))));
  }

  /** Runs a task on one thread. */
  runOn<Name extends keyof Tasks & string>(
    thread: number,
    name: Name,
    ...args: ArgumentsOf<Tasks[Name]>
  ): Promise<ResultOf<Tasks[Name]>> {
    this.begin('runOn');
    if (!Number.isInteger(thread) || thread < 0 || thread >= this.threads) {
      fail('INVALID_VALUE', `thread must be a whole number below ${this.threads}, got ${show(thread)}`);
    }
    return this.resultOf(this.all[thread].send({ kind: 'task', name, args }));
  }

  /** Stops the threads, even in the middle of a task, whose share then rejects. */
  async close(): Promise<void> {
    this.stop();
    await Promise.all(this.all.map(({ exited }) => exited));
  }

  private readonly stop = (): void => {
    this.world.store.arena.onRelease.delete(this.stop);
    for (const thread of this.all) thread.stop(new HinterlandError('CLOSED', 'these workers have been closed'));
  };

  private begin(call: string): void {
    const { sharing } = this.world;
    sharing.checkOpen(`workers.${call}`);
    for (const thread of this.all) thread.scratch = sharing.scratchFor(thread);
  }

  private resultOf<Result>(job: Promise<Answer>): Promise<Result> {
    this.world.sharing.add(job);
    return markHandled(job.then(({ result }) => result as Result));
  }

  private read<List, Report>(
    call: 'poll' | 'encode',
    given: Iterable<WorkerObserver>,
    unpack: (packed: Packed<List>, index: number) => Report,
  ): Promise<Report[]> {
    this.begin(call);
    const observers = this.checkObservers(call, given);
    const reports = new Array<Report>(observers.length);
    const readOn = async (thread: Thread): Promise<void> => {
      const positions: number[] = [];
      for (let at = 0; at < observers.length; at++) if (observers[at].thread === thread) positions.push(at);
      const keys = new Float64Array(positions.length).map((_, index) => observers[positions[index]].key);
      const packed = await this.resultOf<Packed<List>>(thread.readObservers(call, keys));
      for (let index = 0; index < positions.length; index++) reports[positions[index]] = unpack(packed, index);
    };
    this.world.router.route();
    for (const observer of observers) observer.prepareFor(call);
    // The results of a rejected share may never be used. So its polls are undone, and its packet streams start again.
    this.world.sharing.onEnd((isRejected) => {
      for (const thread of this.all) thread.earlierPolls = isRejected ? 'rejected' : 'resolved';
      if (isRejected && call === 'encode') observers.forEach(resetIfAlive);
    });
    return markHandled(Promise.all(this.all.map(readOn)).then(() => reports));
  }

  private checkObservers(call: 'poll' | 'encode', given: Iterable<WorkerObserver>): WorkerObserver[] {
    const refuse = (value: unknown): never =>
      fail('INVALID_VALUE', `workers.${call} needs a list of observers that workers.observe made, got ${show(value)}`);
    const observers = typeof given?.[Symbol.iterator] === 'function' ? [...given] : refuse(given);
    for (const observer of observers) {
      if (!(observer instanceof WorkerObserver && this.all.includes(observer.thread))) refuse(observer);
      observer.checkReadableBy(call);
    }
    return observers;
  }
}
