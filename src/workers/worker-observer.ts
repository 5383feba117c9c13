import { fail } from '../../storage/base/errors.js';
import type { EventRouter } from '../observers/event-router.js';
import type { Listener } from '../observers/listener.js';
import type { Observer } from '../observers/observer.js';
import { givenOptions, ID_LIST_NAMES, type ObserverOptions } from '../observers/observer-options.js';
import type { World } from '../world/world.js';
import { packOptions } from './orders.js';
import type { SentSpace } from './protocol.js';
import type { Thread } from './thread.js';

/** A list of ids may be an iterator, which can be read only once. */
function withListedIds(options: ObserverOptions): ObserverOptions {
  const given = { ...givenOptions(options) };
  for (const name of ID_LIST_NAMES) {
    const ids = given[name];
    if (typeof ids === 'object' && typeof ids?.[Symbol.iterator] === 'function') given[name] = [...ids];
  }
  return given;
}

/** An observer that lives on a worker, and is read by `workers.poll` or `workers.encode`. Its calls work at any time. */
export class WorkerObserver {
  /** @internal */
  readonly thread: Thread;
  /** @internal */
  readonly key: number;
  /** @internal Which call has read it since the last reset. */
  reader: 'poll' | 'encode' | undefined = undefined;
  /** @internal */
  isDisposed = false;
  /**
   * A local copy that is never polled. Each call goes to it first, so a bad call throws at once and not on the worker.
   */
  private readonly twin: Observer;

  /** @internal */
  constructor(world: World, thread: Thread, key: number, options: ObserverOptions) {
    const listed = withListedIds(options);
    this.twin = world.observe(listed);
    this.thread = thread;
    this.key = key;
    thread.observerCount++;
    this.sendOptions(listed);
  }

  /** As `Observer.moveTo`. */
  moveTo(x: number, y: number, z?: number): void {
    this.twin.moveTo(x, y, z);
    this.thread.order([this.key, 'moveTo', x, y, z]);
  }

  /** As `Observer.configure`. */
  configure(change: ObserverOptions): void {
    const listed = withListedIds(change);
    this.twin.configure(listed);
    this.sendOptions(listed);
  }

  /** As `Observer.reset`. */
  reset(): void {
    this.twin.reset();
    this.reader = undefined;
    this.thread.order([this.key, 'reset']);
  }

  /** As `Observer.dispose`. */
  dispose(): void {
    if (this.isDisposed) return;
    this.isDisposed = true;
    this.twin.dispose();
    this.thread.observerCount--;
    this.thread.order([this.key, 'dispose']);
  }

  /** @internal */
  checkReadableBy(call: 'poll' | 'encode'): void {
    if (this.isDisposed) fail('OBSERVER_STATE', `workers.${call} was given an observer that has been disposed`);
    if (this.reader === undefined || this.reader === call) return;
    fail('OBSERVER_STATE', `workers.${call} was given an observer that ${this.reader} has read; reset() it first`);
  }

  /** @internal Events are routed on the main thread, to the twin. */
  listenerFor(router: EventRouter): Listener | undefined {
    return this.twin.listenerFor(router);
  }

  /** @internal Call it just before the worker reads the observer. */
  prepareFor(call: 'poll' | 'encode'): void {
    const { listener } = this.twin;
    this.reader = call;
    // If the followed entity dies, events are judged from where the worker last looked.
    this.twin.startFollowing();
    if (call === 'poll') listener.stop();
    else if (listener.mailbox?.isEmpty === false) this.thread.order([this.key, 'mail', listener.mailbox.takeMail()]);
  }

  private sendOptions(change: ObserverOptions): void {
    // The entity to follow may have moved or died before the worker gets this call, so its position is sent too.
    const { pursuit, view } = this.twin;
    const space: SentSpace = { id: view.space.id, name: view.space.name };
    const isPlaced = 'space' in change || pursuit.follow !== undefined;
    this.thread.order([this.key, 'configure', { ...packOptions(change), ...pursuit, ...(isPlaced && { space }) }]);
  }
}
