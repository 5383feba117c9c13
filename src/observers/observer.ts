import type { Delta } from '../../query/interest/delta.js';
import { Encoder } from '../../query/interest/packets/encoder.js';
import { type Delivery, PLAIN_DELIVERY, type Stream } from '../../query/interest/packets/stream.js';
import type { Events, Poller } from '../../query/interest/poller.js';
import { View } from '../../query/interest/view.js';
import { RoundedBox } from '../../query/shapes/rounded-box.js';
import { checkFunction, isUint8Array, show } from '../../storage/base/checks.js';
import { fail } from '../../storage/base/errors.js';
import { clusterAt, laneAt } from '../../storage/layout/lanes.js';
import type { Space, SpaceRef } from '../../storage/space/space.js';
import type { EventRouter } from './event-router.js';
import { findViewpoints, Listener } from './listener.js';
import {
  checkObserverOptions,
  checkPosition,
  checkWithinBorder,
  mergeOptions,
  type ObserverOptions,
} from './observer-options.js';

type Reporter = 'poll' | 'encode';

const followed = new RoundedBox();

/** What one player, camera or trigger sees. It costs nothing between polls. `world.observe` makes it. */
export class Observer {
  /** @internal */
  protected readonly poller: Poller;
  /** @internal */
  readonly view: View;
  /** @internal Added to the world's tick in its packets, so that a client's ticks run on from shard to shard. */
  tickOffset = 0;
  /** @internal As they were checked. */
  options: ObserverOptions = {};
  private isDisposed = false;
  /** Which call reports its differences, since the last reset. Each would miss what the other had reported. */
  private reporter: Reporter | undefined = undefined;
  private encoder: Encoder | undefined = undefined;
  private stream: Stream | undefined = undefined;
  private delivery: Delivery = PLAIN_DELIVERY;
  /** @internal */
  readonly listener: Listener;
  private router: EventRouter | undefined = undefined;

  /** @internal Without a router, it gets only the events that are put in its mailbox. */
  constructor(poller: Poller, options: ObserverOptions, router?: EventRouter) {
    this.poller = poller;
    this.view = new View(poller.store.spaces.main);
    this.listener = new Listener(this.view, this);
    this.configure(options);
    this.router = router;
    router?.add(this.listener);
  }

  /** @internal Whom it follows and from where, if that entity was alive when it last looked. */
  get pursuit(): Pick<ObserverOptions, 'follow' | 'x' | 'y' | 'z'> {
    return this.view.followedAt === 0 ? {} : { follow: this.view.follow, ...this.position };
  }

  private get position(): Pick<ObserverOptions, 'x' | 'y' | 'z'> {
    const { x, y, z, is3D } = this.view;
    return Number.isNaN(x) ? {} : { x, y, z: is3D ? z : undefined };
  }

  /** What entered, left and changed since this observer's last poll, as arrays that the caller owns. */
  poll(): Events;
  /** The same with no copy: the arrays are lent for that call. The callback may write, and may poll other observers. */
  poll<Result>(callback: (events: Events<Float64Array>) => Result): Result;
  poll(callback?: (events: Events<Float64Array>) => unknown): unknown {
    if (callback === undefined) return this.poller.copy(this.look('poll'));
    checkFunction(callback, 'poll');
    return this.poller.lend(this.view, this.look('poll'), callback);
  }

  /** A poll as one numbered packet for a `Replica`, which must get every one, in order. The caller owns it. */
  encode(): Uint8Array<ArrayBuffer>;
  /** The same without a new buffer: returns the front of `target` if the packet fits there, and a new array if not. */
  encode(target: Uint8Array): Uint8Array;
  encode(target?: Uint8Array): Uint8Array {
    if (target !== undefined && !isUint8Array(target)) {
      fail('INVALID_OPTION', `encode takes a Uint8Array to write into, or nothing; got ${show(target)}`);
    }
    this.checkReadableBy('encode');
    this.router?.routeTo(this.listener);
    const { out } = this.appendPacket();
    try {
      return out.copy(target);
    } finally {
      out.clear();
    }
  }

  /** @internal Reads a little of everything that its next packet starts from, to bring that into the cache. */
  prefetch(): number {
    const { view, stream, listener } = this;
    const followedEntry = view.follow === 0 ? 0 : this.poller.store.directory.liveEntry(view.follow);
    const firstSeen = view.entriesLength > 0 ? view.entries[0] : 0;
    return followedEntry ^ firstSeen ^ view.x ^ view.polledAt ^ listener.nextEvent ^ (stream?.prefetch() ?? 0);
  }

  /** @internal Leaves the packet at the end of the encoder's buffer. */
  appendPacket(): Encoder {
    this.encoder ??= Encoder.of(this.poller);
    this.stream ??= this.encoder.openStream(this.view, this.poller.streamCount++);
    const { encoder, stream } = this;
    const start = encoder.out.length;
    const isWhole = this.reporter === undefined;
    const delta = this.look('encode');
    stream.delivery = this.delivery;
    stream.tickOffset = this.tickOffset;
    stream.mailbox = this.listener.mailbox;
    try {
      encoder.encode(stream, this.view, delta, isWhole);
    } catch (error) {
      // The view has moved on, and the replica has not.
      encoder.out.clear();
      this.reset();
      throw error;
    }
    this.poller.countPacket(encoder.out.length - start);
    return encoder;
  }

  /** Looks from there, and follows no longer. An omitted z stays as it was; a box is centred there. */
  moveTo(x: number, y: number, z?: number): void {
    this.checkAlive();
    checkPosition(x, y, z);
    this.router?.routeTo(this.listener);
    const { view } = this;
    if (view.follow !== 0 || view.ranges[0].box !== undefined) this.configure(z === undefined ? { x, y } : { x, y, z });
    else view.lookFrom(x, y, z ?? view.z, view.is3D || z !== undefined);
  }

  /** Changes some options and keeps the others; `undefined` takes one away. The next poll reports the difference. */
  configure(change: ObserverOptions): void {
    this.checkAlive();
    const { store } = this.poller;
    const { position } = this;
    const { options, ranges, always, hidden, eyes, delivery } = checkObserverOptions(
      store,
      mergeOptions({ ...this.options, ...position }, change, this.view.ranges[0]?.box),
    );
    checkWithinBorder(store, ranges);
    const space = 'space' in change ? this.findSpace(change.space) : this.view.space;
    if (change.follow !== undefined) this.checkFollowed(change.follow);
    this.router?.routeTo(this.listener);

    const { view } = this;
    this.options = options;
    view.enter(space);
    view.follow = options.follow ?? 0;
    view.setRanges(ranges);
    view.always = always && [...always];
    view.alwaysSet = always;
    view.hidden = hidden;
    view.eyes = eyes;
    this.delivery = delivery;
    view.maxEnters = options.maxEnters ?? Infinity;
    const { box } = ranges[0];
    if (box !== undefined) view.lookFrom(box.centerX, box.centerY, box.centerZ, box.is3D);
    else view.lookFrom(options.x ?? 0, options.y ?? 0, options.z ?? 0, options.z !== undefined);
    this.startFollowing();
  }

  /** The ids that it saw at its last poll, ascending. */
  visible(): number[] {
    this.checkAlive();
    return Array.from(Float64Array.from(this.view.listIds()).sort());
  }

  /** Forgets what it saw, so that everything enters again. The next packet replaces a replica's whole view. */
  reset(): void {
    this.checkAlive();
    this.view.reset();
    this.router?.routeTo(this.listener);
    this.listener.isListening = true;
    this.reporter = undefined;
  }

  /** Lets go of what it holds. Any later call but this one throws. */
  dispose(): void {
    this.isDisposed = true;
    this.view.forget();
    this.stopPackets();
    if (this.stream !== undefined) this.encoder?.closeStream(this.stream);
    this.router?.remove(this.listener);
    this.poller.store.eviction?.watch(this.view, undefined);
  }

  /**
   * @internal What it saw at its last poll, and from where. One that has never been polled on this thread, such as a
   * worker's, answers with what a first poll would find. It changes nothing.
   */
  peek(): { ids: number[]; view: View } {
    const { options, view } = this;
    if (this.reporter !== undefined) return { ids: view.listIds(), view };
    const follow = this.poller.store.findPlaced(view.follow) === 0 ? undefined : view.follow;
    const copy = new Observer(this.poller, options.box ? options : { ...options, ...this.position, follow });
    const { entered } = copy.poll();
    copy.dispose();
    return { ids: entered, view: copy.view };
  }

  /** @internal A worker overrides it, for calls that the world's own thread has checked. */
  checkFollowed(id: number): void {
    const { store } = this.poller;
    if (store.directory.require(id) !== store.findPlaced(id))
      fail('NO_PLACE', `an observer cannot follow entity ${id}, which is parked or has the shape 'none'`);
  }

  /** @internal A worker overrides it too, because the space may have been dropped since the call. */
  findSpace(given: SpaceRef | undefined): Space {
    return this.poller.store.spaces.resolve(given, 'observer: space');
  }

  /** @internal A worker overrides it too, since it hears of a call later, with the position at the time. */
  startFollowing(): void {
    this.catchUpWithFollowed();
  }

  /** @internal `undefined` if it belongs to another world. */
  listenerFor(router: EventRouter): Listener | undefined {
    this.checkAlive();
    return router === this.router ? this.listener : undefined;
  }

  /** @internal */
  checkReadableBy(reporter: Reporter): void {
    this.checkAlive();
    this.poller.store.checkNoTransaction(reporter);
    if (this.reporter !== reporter && this.reporter !== undefined) {
      fail('OBSERVER_STATE', `this observer has been read with ${this.reporter}(); reset() it before ${reporter}()`);
    }
  }

  /** @internal A poll by cluster. */
  look(reporter: Reporter): Delta {
    this.checkReadableBy(reporter);
    if (this.reporter === undefined && reporter === 'poll') this.stopPackets();
    const { store, differ } = this.poller;
    store.trim();
    this.catchUpWithFollowed();
    if (store.eviction !== undefined) this.view.pinSurroundings(store.eviction, store.arena.cellSize);
    if (this.view.eyes.length + this.view.eyePoints.length > 0) this.catchUpWithEyes();
    const delta = differ.poll(this.view);
    this.reporter = reporter;
    return delta;
  }

  private stopPackets(): void {
    this.listener.stop();
    this.stream?.forget();
  }

  private checkAlive(): void {
    if (this.isDisposed) fail('OBSERVER_STATE', 'this observer has been disposed');
  }

  private catchUpWithEyes(): void {
    const { view } = this;
    const { store } = this.poller;
    const points = findViewpoints(store, view).slice(1);
    view.eyePoints = points.map(({ space, minX, minY, minZ, is3D }) => ({
      space: store.spaces.withId(space) as Space,
      x: minX,
      y: minY,
      z: minZ,
      is3D,
    }));
    view.isUnchanged = false;
  }

  private catchUpWithFollowed(): void {
    const { store } = this.poller;
    const found = this.view.follow === 0 ? 0 : store.findPlaced(this.view.follow);
    // The processor predicts this branch, and so fetches the position without waiting for the directory.
    if (found !== this.view.followedAt) this.view.followedAt = found;
    const location = this.view.followedAt;
    if (location === 0) return;
    followed.readCenter(store.arena, store.tableOf(clusterAt(location)), clusterAt(location), laneAt(location));
    this.view.enter(store.spaces.of(clusterAt(location)));
    this.view.lookFrom(followed.minX, followed.minY, followed.minZ, followed.is3D);
  }
}
