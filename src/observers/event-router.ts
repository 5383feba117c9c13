// Implements `world.emit`. An event's source is recorded at once, and the event joins a batch. `tick()` routes the
// batch to every observer, so who gets an event does not depend on how late a client is sent its packet.

import { encodeEvent } from '../../query/interest/packets/event-data.js';
import { MAX_WAITING_BYTES, MAX_WAITING_EVENTS } from '../../query/interest/packets/mailbox.js';
import { checkObject, checkOptions, isNumber, show } from '../../storage/base/checks.js';
import { fail } from '../../storage/base/errors.js';
import { checkOption } from '../../storage/base/option-checks.js';
import { readNumber } from '../../storage/entities/page.js';
import type { UndoLog } from '../../storage/entities/undo-log.js';
import { clusterAt, laneAt } from '../../storage/layout/lanes.js';
import { copyPlainData } from '../../storage/meta/plain-data.js';
import { isPoint } from '../../storage/schema/geometry.js';
import type { SpaceRef } from '../../storage/space/space.js';
import type { Store } from '../../storage/store.js';
import { EventIndex } from './event-index.js';
import { type Emitted, findViewpoints, type Listener, PlacedBox } from './listener.js';

/** An `Observer` or a `WorkerObserver`. */
export interface EventRecipient {
  reset(): void;
  dispose(): void;
  /** @internal Throws if it has been disposed. */
  listenerFor?(router: EventRouter): Listener | undefined;
}

/** Who gets an event: all who see an entity, all who stand within a radius, or one observer. */
export type EmitTarget =
  | { readonly from: number }
  | { readonly x: number; readonly y: number; readonly z?: number; readonly radius: number; readonly space?: SpaceRef }
  | { readonly to: EventRecipient };

/** @internal */
export class EventRouter {
  private readonly store: Store;
  /** Weak, since a program may drop an observer without disposing of it. */
  private readonly listeners = new Set<WeakRef<Listener>>();
  private readonly dropped = new FinalizationRegistry<WeakRef<Listener>>((held) => this.listeners.delete(held));
  /** Those added since the program last yielded. A new `WeakRef` would keep one alive until then, even if disposed. */
  private readonly newListeners = new Set<Listener>();
  private isWeakeningQueued = false;
  /** The events that have not been routed, their size, and the number of the first. */
  private batch: Emitted[] = [];
  private batchBytes = 0;
  private firstEvent = 0;
  private index = new EventIndex(this.batch);
  /** The events of the open transaction. They join the batch if it succeeds, but for those that were undone. */
  private uncommitted: Emitted[] = [];
  private uncommittedIndex = new EventIndex(this.uncommitted);
  private lastSerial = 0;

  constructor(store: Store) {
    this.store = store;
  }

  get observerCount(): number {
    return this.listeners.size + this.newListeners.size;
  }

  add(listener: Listener): void {
    listener.nextEvent = this.firstEvent + this.batch.length;
    listener.settledUpTo = this.lastSerial;
    this.newListeners.add(listener);
    if (!this.isWeakeningQueued) queueMicrotask(() => this.weaken());
    this.isWeakeningQueued = true;
  }

  remove(listener: Listener): void {
    this.newListeners.delete(listener);
    this.dropped.unregister(listener);
    if (listener.weakRef !== undefined) this.listeners.delete(listener.weakRef);
  }

  /** Visits the listeners of all living observers, oldest first. */
  forEachListener(visit: (listener: Listener) => void): void {
    for (const held of this.listeners) {
      const listener = held.deref();
      if (listener !== undefined) visit(listener);
    }
    for (const listener of this.newListeners) visit(listener);
  }

  emit(target: EmitTarget, name: string, data: unknown): void {
    if (typeof name !== 'string') fail('INVALID_VALUE', `emit needs a string as the event's name, got ${show(name)}`);
    const bytes = encodeEvent(name, data === undefined ? data : copyPlainData(`event ${show(name)}`, data));
    const event = this.describe(target, bytes);
    // Nobody sees a parked entity, not even those who list it in `always`.
    if (event.kind === 'from' && this.store.findUnparked(event.id) === 0) return;
    const { undoLog } = this.store;
    if (undoLog === undefined) this.publish(event);
    else this.publishOnCommit(event, undoLog);
  }

  /** Adds an event to the batch. It may be another shard's. */
  enqueue(event: Emitted): void {
    if (this.batch.length >= MAX_WAITING_EVENTS || this.batchBytes >= MAX_WAITING_BYTES) this.route();
    this.batch.push(event);
    this.batchBytes += event.bytes.length;
  }

  /** Offers the batch to every observer, and empties it. */
  route(): void {
    if (this.batch.length === 0) return;
    this.forEachListener((listener) => this.routeTo(listener));
    this.firstEvent += this.batch.length;
    this.batch = [];
    this.batchBytes = 0;
    this.index = new EventIndex(this.batch);
  }

  /** Empties the batch if no observer is left to be offered it, so that later searches pass over no old events. */
  dropIfRouted(): void {
    if (this.batch.length === 0) return;
    let isRouted = true;
    this.forEachListener(({ isListening, nextEvent }) => {
      isRouted &&= !isListening || nextEvent === this.firstEvent + this.batch.length;
    });
    if (isRouted) this.route();
  }

  /** Offers one observer the events that it has not been offered. Call it before its packet, or before it changes. */
  routeTo(listener: Listener): void {
    const { batch, firstEvent, index, uncommitted } = this;
    const start = Math.max(listener.nextEvent - firstEvent, 0);
    const isUnsettled = uncommitted.length > 0 && listener.settledUpTo < this.lastSerial;
    if (start >= batch.length && !isUnsettled) return;
    if (listener.isListening) {
      const viewpoints = findViewpoints(this.store, listener.view);
      for (const at of start < batch.length ? index.candidatesFor(listener, viewpoints) : [])
        if (at >= start) listener.offer(batch[at], viewpoints);
      for (const at of isUnsettled ? this.uncommittedIndex.candidatesFor(listener, viewpoints) : [])
        listener.settle(uncommitted[at], viewpoints);
    }
    listener.nextEvent = firstEvent + batch.length;
    if (isUnsettled) listener.settledUpTo = this.lastSerial;
  }

  private publish(event: Emitted): void {
    this.enqueue(event);
    this.store.realm?.emitted(event);
  }

  private publishOnCommit(event: Emitted, undoLog: UndoLog): void {
    event.serial = ++this.lastSerial;
    if (this.uncommitted.push(event) === 1) {
      const forget = (): void => {
        this.uncommitted = [];
        this.uncommittedIndex = new EventIndex(this.uncommitted);
      };
      undoLog.onUndo(forget);
      undoLog.onCommit(forget);
    }
    undoLog.onCommit(() => this.publish(event));
  }

  private weaken(): void {
    for (const listener of this.newListeners) {
      listener.weakRef = new WeakRef(listener);
      this.listeners.add(listener.weakRef);
      this.dropped.register(listener, listener.weakRef, listener);
    }
    this.newListeners.clear();
    this.isWeakeningQueued = false;
  }

  private describe(target: EmitTarget, bytes: Uint8Array): Emitted {
    const { store } = this;
    checkObject(target, "emit's target", 'INVALID_OPTION');
    if ('to' in target) {
      checkOptions(target, ['to'], "emit's target");
      const listener = target.to?.listenerFor?.(this);
      checkOption('emit: to', target.to, listener !== undefined, 'an observer of this world');
      return { kind: 'to', bytes, listener: listener as Listener };
    }
    if ('from' in target) {
      checkOptions(target, ['from'], "emit's target");
      const id = target.from;
      const location = store.directory.require(id);
      const [cluster, lane] = [clusterAt(location), laneAt(location)];
      const table = store.tableOf(cluster);
      const body = new PlacedBox(store.spaces.of(cluster).id);
      body.read(store.arena, table, cluster, lane);
      return { kind: 'from', bytes, body, id, table, category: readNumber(store.arena, cluster, lane, table.category) };
    }
    checkOptions(target, ['x', 'y', 'z', 'radius', 'space'], "emit's target");
    const { x, y, z, radius } = target;
    const isCircle = isPoint(x, y, z) && isNumber(radius) && radius >= 0;
    checkOption("emit's target", target, isCircle, '{ from }, { to }, or a finite position with a radius of 0 or more');
    const body = new PlacedBox(store.spaces.resolve(target.space, 'emit: space').id);
    body.setBall(x, y, z ?? 0, radius, z !== undefined);
    return { kind: 'around', bytes, body };
  }
}
