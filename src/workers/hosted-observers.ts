// The worker's end of each `WorkerObserver`.

import type { Mailbox } from '../../query/interest/packets/mailbox.js';
import type { Events } from '../../query/interest/poller.js';
import { grown } from '../../storage/base/arrays.js';
import type { Space, SpaceRef } from '../../storage/space/space.js';
import { Observer } from '../observers/observer.js';
import { type Order, unpackOptions } from './orders.js';
import { PollLog } from './poll-log.js';
import type { Packed, PollOutcome, SentSpace } from './protocol.js';
import type { SharedStore } from './shared-store.js';
import type { SharedWorld } from './shared-world.js';

/** A job's buffer is sized from the previous job's lists, times this factor. */
const HEADROOM = 1.125;
/** Caps that estimate, because a job with one huge list may be followed by a job with thousands of lists. */
const MAX_FIRST_LENGTH = 2 ** 24;

/** Skips checking and locating the followed entity. The main thread did both, and it may have moved or died since. */
class HostedObserver extends Observer {
  override checkFollowed(): void {}

  override startFollowing(): void {}

  override findSpace(given: SpaceRef): Space {
    return (this.poller.store as SharedStore).spaceFor(given as SentSpace);
  }
}

/** Concatenates a job's lists in a new buffer, which is transferred to the main thread. */
class Packer<List extends Uint8Array | Float64Array> {
  private readonly create: (length: number) => List;
  private items: List;
  private ends: number[] = [];
  private length = 0;
  private lengthPerList = 0;

  constructor(create: (length: number) => List) {
    this.create = create;
    this.items = create(0);
  }

  /** Where the next list will go. One that is written there is not copied. */
  get rest(): List {
    return this.items.subarray(this.length) as List;
  }

  start(listCount: number): void {
    this.items = this.create(Math.min(Math.ceil(listCount * this.lengthPerList * HEADROOM), MAX_FIRST_LENGTH));
    this.ends = [];
    this.length = 0;
  }

  add(list: List): void {
    const end = this.length + list.length;
    if (end > this.items.length) this.items = grown(this.items, end);
    if (list.buffer !== this.items.buffer) this.items.set(list, this.length);
    this.length = end;
    this.ends.push(end);
  }

  finish(): Packed<List> {
    if (this.ends.length > 0) this.lengthPerList = this.length / this.ends.length;
    return { items: this.items, ends: Float64Array.from(this.ends) };
  }
}

export class HostedObservers {
  private readonly world: SharedWorld;
  private readonly byKey = new Map<number, Observer>();
  private readonly log = new PollLog();
  /** Those whose events have gone into the packets of a share that may yet be rejected. */
  private readonly mailboxes = new Set<Mailbox>();
  private readonly ids = new Packer<Float64Array>((length) => new Float64Array(length));
  private readonly bytes = new Packer<Uint8Array>((length) => new Uint8Array(length));

  constructor(world: SharedWorld) {
    this.world = world;
  }

  endPolls(outcome: PollOutcome): void {
    if (outcome === 'pending') return;
    if (outcome === 'rejected') this.log.undo();
    else this.log.clear();
    for (const mailbox of this.mailboxes) mailbox.endLog(outcome === 'rejected');
    this.mailboxes.clear();
  }

  obey(orders: readonly Order[]): void {
    const { world, byKey } = this;
    for (const order of orders) {
      const observer = byKey.get(order[0]);
      if (order[1] === 'moveTo') observer?.moveTo(order[2], order[3], order[4]);
      else if (order[1] === 'configure') {
        const options = unpackOptions(order[2], world.publicTables);
        if (observer === undefined) byKey.set(order[0], new HostedObserver(world.poller, options));
        else observer.configure(options);
      } else if (order[1] === 'reset') observer?.reset();
      else if (order[1] === 'mail') observer?.listener.openMailbox().addMail(order[2]);
      else {
        observer?.dispose();
        byKey.delete(order[0]);
      }
    }
  }

  /** Three lists for each observer: entered, left and changed. */
  poll(keys: Float64Array): Packed<Float64Array> {
    const { ids, log } = this;
    const add = (events: Events<Float64Array>): void => {
      ids.add(events.entered);
      ids.add(events.left);
      ids.add(events.changed);
      log.add(events);
    };
    ids.start(keys.length * 3);
    for (let index = 0; index < keys.length; index++) {
      const observer = this.byKey.get(keys[index]) as Observer;
      log.begin(observer.view);
      observer.poll(add);
    }
    return ids.finish();
  }

  encode(keys: Float64Array): Packed<Uint8Array> {
    const { bytes } = this;
    bytes.start(keys.length);
    for (let index = 0; index < keys.length; index++) {
      const observer = this.byKey.get(keys[index]) as Observer;
      const { mailbox } = observer.listener;
      if (mailbox !== undefined) this.mailboxes.add(mailbox);
      mailbox?.startLog();
      bytes.add(observer.encode(bytes.rest));
    }
    return bytes.finish();
  }
}
