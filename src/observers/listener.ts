// Decides whether an event is for one observer, by the same rules as its view.

import { Condition, Mailbox } from '../../query/interest/packets/mailbox.js';
import type { View } from '../../query/interest/view.js';
import type { Filter } from '../../query/shapes/filter.js';
import { distanceAcross, RoundedBox } from '../../query/shapes/rounded-box.js';
import { clusterAt, laneAt } from '../../storage/layout/lanes.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import type { Store } from '../../storage/store.js';

/** A shape in some space. */
export class PlacedBox extends RoundedBox {
  /** The space's id. */
  space: number;

  constructor(space: number) {
    super();
    this.space = space;
  }
}

/** An event, with what was true of its source when it was emitted. */
export type Emitted = {
  readonly bytes: Uint8Array;
  /** It counts the events that were emitted in transactions. */
  serial?: number;
  /** For such an event: the observers that changed before the commit, and that it was for until then. */
  verdicts?: Map<Listener, Condition>;
} & (
  | { readonly kind: 'to'; readonly listener: Listener }
  | { readonly kind: 'around'; readonly body: PlacedBox }
  | {
      readonly kind: 'from';
      readonly body: PlacedBox;
      readonly id: number;
      readonly table: Archetype;
      readonly category: number;
    }
);

export function passes({ table, category }: Emitted & { kind: 'from' }, filter: Filter): boolean {
  return filter.hasTable(table) && filter.hasCategory(category);
}

/** From the box of `core` to the surface of `body`. */
function distanceBetween(core: RoundedBox, body: RoundedBox): number {
  const x = Math.max(core.minX - body.maxX, body.minX - core.maxX, 0);
  const y = Math.max(core.minY - body.maxY, body.minY - core.maxY, 0);
  const z = core.is3D && body.is3D ? Math.max(core.minZ - body.maxZ, body.minZ - core.maxZ, 0) : 0;
  return distanceAcross(x, y, z, body.radius);
}

function isWithin(point: PlacedBox, ball: PlacedBox): boolean {
  return point.space === ball.space && distanceBetween(point, ball) === 0;
}

const pointPool: PlacedBox[] = [];

/** Where an observer stands now, and then each of its living eyes. The points are valid until the next call. */
export function findViewpoints(store: Store, view: View): PlacedBox[] {
  const points: PlacedBox[] = [];
  for (let eye = -1; eye < view.eyes.length; eye++) {
    const id = eye < 0 ? view.follow : view.eyes[eye];
    const location = id === 0 ? 0 : store.findPlaced(id);
    if (location === 0 && eye >= 0) continue;
    pointPool[points.length] ??= new PlacedBox(0);
    const point = pointPool[points.length];
    points.push(point);
    point.space = (location === 0 ? view.space : store.spaces.of(clusterAt(location))).id;
    if (location === 0) point.setBall(view.x, view.y, view.z, 0, view.is3D);
    else point.readCenter(store.arena, store.tableOf(clusterAt(location)), clusterAt(location), laneAt(location));
  }
  return points;
}

export class Listener {
  readonly view: View;
  /** Its observer, so that the router's list of listeners also lists the observers. */
  readonly owner: object;
  /** Made for the first event. */
  mailbox: Mailbox | undefined = undefined;
  /** The number of the first event that it has not been offered. */
  nextEvent = 0;
  /** The events up to this `serial` are for it only if they have a verdict for it. */
  settledUpTo = 0;
  /** False for an observer that is read with `poll`, or has been disposed. */
  isListening = true;
  /** What the router holds it by. */
  weakRef: WeakRef<Listener> | undefined = undefined;

  constructor(view: View, owner: object) {
    this.view = view;
    this.owner = owner;
  }

  openMailbox(): Mailbox {
    this.mailbox ??= new Mailbox();
    return this.mailbox;
  }

  stop(): void {
    this.isListening = false;
    this.mailbox = undefined;
  }

  /** Puts the event in the mailbox if it is for this observer. */
  offer(event: Emitted, viewpoints: readonly PlacedBox[]): void {
    const condition = this.isSettled(event) ? event.verdicts?.get(this) : this.judge(event, viewpoints);
    if (condition === undefined) return;
    this.openMailbox().add({ bytes: event.bytes, source: event.kind === 'from' ? event.id : 0, condition });
  }

  /** Fixes whether it gets an event that waits for its transaction, unless that is fixed already. */
  settle(event: Emitted, viewpoints: readonly PlacedBox[]): void {
    const condition = this.isSettled(event) ? undefined : this.judge(event, viewpoints);
    if (condition === undefined) return;
    event.verdicts ??= new Map();
    event.verdicts.set(this, condition);
  }

  private isSettled({ serial }: Emitted): boolean {
    return serial !== undefined && serial <= this.settledUpTo;
  }

  /** `undefined` if the event is not for this observer. */
  private judge(event: Emitted, viewpoints: readonly PlacedBox[]): Condition | undefined {
    if (event.kind === 'from') return this.conditionToSee(event, viewpoints);
    const isForIt = event.kind === 'to' ? event.listener === this : isWithin(viewpoints[0], event.body);
    return isForIt ? Condition.none : undefined;
  }

  private conditionToSee(event: Emitted & { kind: 'from' }, viewpoints: readonly PlacedBox[]): Condition | undefined {
    const { id, body } = event;
    const { hidden, follow, alwaysSet, eyes, ranges, maxEnters } = this.view;
    if (hidden?.has(id)) return undefined;
    if (id === follow || alwaysSet?.has(id)) return Condition.none;
    const whenNear = maxEnters === Infinity ? Condition.none : Condition.isLetIn;
    let condition: Condition | undefined;
    for (const { filter, box, enterRadius, leaveRadius } of ranges) {
      if (!passes(event, filter)) continue;
      // An eye saw itself at the call, even if it has died since.
      if (!event.table.isPlaceless && eyes.includes(id)) return whenNear;
      for (const point of viewpoints) {
        if (point.space !== body.space) continue;
        const distance = distanceBetween(box ?? point, body);
        if (distance <= enterRadius) return whenNear;
        if (distance <= leaveRadius) condition = Condition.wasInView;
      }
    }
    return condition;
  }
}
