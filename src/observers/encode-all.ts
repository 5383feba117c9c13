import { Encoder } from '../../query/interest/packets/encoder.js';
import type { Mailbox } from '../../query/interest/packets/mailbox.js';
import type { Poller } from '../../query/interest/poller.js';
import { show } from '../../storage/base/checks.js';
import { fail } from '../../storage/base/errors.js';
import type { EventRouter } from './event-router.js';
import { Observer } from './observer.js';

const PREFETCHED_TOGETHER = 32;
/** Takes what was read, so that V8 does not leave the reads out. */
const prefetched = new Int32Array(1);

/** With thousands of observers, each object of the next one is a cache miss. In a short loop, those misses overlap. */
function prefetch(observers: readonly Observer[], start: number): void {
  const end = Math.min(start + PREFETCHED_TOGETHER, observers.length);
  for (let at = start; at < end; at++) prefetched[0] = observers[at].prefetch();
}

function refuse(value: unknown): never {
  return fail('INVALID_VALUE', `world.encode needs a list of observers that this world made, got ${show(value)}`);
}

/** @internal What `world.encode` does. */
export function encodeAll(poller: Poller, router: EventRouter, given: Iterable<Observer>): Uint8Array<ArrayBuffer>[] {
  const observers = typeof given?.[Symbol.iterator] === 'function' ? [...given] : refuse(given);
  poller.store.checkNoTransaction('encode');
  const mailboxes: Mailbox[] = [];
  for (const observer of observers) {
    const listener = (observer instanceof Observer && observer.listenerFor(router)) || refuse(observer);
    observer.checkReadableBy('encode');
    router.routeTo(listener);
    if (listener.mailbox?.isEmpty === false) mailboxes.push(listener.mailbox);
  }
  // Looking at every observer is worth it only for a call that has many of them.
  if (observers.length * 2 >= router.observerCount) router.dropIfRouted();
  for (const mailbox of mailboxes) mailbox.startLog();
  const { out } = Encoder.of(poller);
  const ends: number[] = [];
  let isFailed = true;
  try {
    for (let at = 0; at < observers.length; at++) {
      if (at % PREFETCHED_TOGETHER === 0) prefetch(observers, at);
      observers[at].appendPacket();
      ends.push(out.length);
    }
    const { buffer } = out.copy() as Uint8Array<ArrayBuffer>;
    isFailed = false;
    return ends.map(
      (end, at) => new Uint8Array(buffer, at === 0 ? 0 : ends[at - 1], end - (at === 0 ? 0 : ends[at - 1])),
    );
  } finally {
    out.clear();
    for (const mailbox of mailboxes) mailbox.endLog(isFailed);
    // The caller never gets the packets that were made.
    if (isFailed) for (const observer of observers.slice(0, ends.length)) observer.reset();
  }
}
