// Entities that leave for other shards, and those that arrive. An entity is despawned in the same checkpoint as its
// letter is posted, so it is always in exactly one place: a world, or a letter that has not been taken in.

import { fail, HinterlandError, naming } from '../../../storage/base/errors.js';
import { despawn } from '../../../storage/writes/lifecycle.js';
import type { CursorOf } from '../../tables/query-options.js';
import type { SpaceHandle } from '../../world/space.js';
import type { Context } from '../delivery/context.js';
import { packLetter } from '../delivery/links.js';
import { grow, holds } from '../realm/boxes.js';
import { findMember } from '../realm/charter.js';
import type { Plot } from '../realm/land.js';
import { forgetBefore } from '../realm/lists.js';
import type { HandOff, ObserverRecord } from '../realm/protocol.js';
import { MARGIN } from './feeds.js';
import type { Ghosts } from './ghosts.js';
import { readRecord, upgradeRecord, writeRecord } from './records.js';

/** The most entities that leave for one plot in one tick. */
export const MAX_DEPARTURES = 2048;
/** An entity that has just arrived stays this many steps if it only dithers on the border. */
const STAY_STEPS = 10;
const MAX_ENTITY_BYTES = 2 ** 24;
const RETRY_STEPS = 20;
/** For how long a shard remembers that an entity was here. */
const MEMORY_MS = 30_000;
const BLOCKED = 'blocked\0';

export interface HandOffListener {
  /** The observers that follow an entity, and the word that they have left with it. */
  observersOf(id: number): ObserverRecord[];
  departed(id: number, to: string): void;
  arrived(handOff: HandOff): void;
}

export class HandOffs {
  readonly counts = { arrivals: 0, departures: 0 };
  /** The shards on whose land the last sweep had to leave entities. */
  readonly leftOver = new Set<string>();
  /** While `onDepart` runs, the shard that its entity has gone to. */
  departingTo: string | undefined = undefined;
  private readonly context: Context;
  private readonly ghosts: Ghosts;
  private readonly listener: HandOffListener;
  private readonly cursor: CursorOf;
  private readonly found = {
    ids: new Float64Array(MAX_DEPARTURES * 2),
    x: new Float64Array(MAX_DEPARTURES * 2),
    y: new Float64Array(MAX_DEPARTURES * 2),
  };
  /** Oldest first: the step at which an entity arrived; when its receiver had saved it. */
  private readonly arrivedAt = new Map<number, number>();
  private readonly handedOffAt = new Map<number, number>();
  private readonly startedAt = performance.now();
  /** Arrivals that the world has refused, such as for lack of memory. They are saved, and tried again. */
  private readonly blocked: Map<number, HandOff>;
  /** Entities that are too large to send. */
  private readonly refused = new Set<number>();

  constructor(context: Context, ghosts: Ghosts, listener: HandOffListener) {
    this.context = context;
    this.ghosts = ghosts;
    this.listener = listener;
    this.cursor = context.world.query({ owned: true, match: 'center' });
    this.blocked = new Map(context.ledger.entries<HandOff>(BLOCKED).map(([id, handOff]) => [Number(id), handOff]));
    context.links.on('handOff', (handOff) => this.arrive(handOff));
    context.links.onHandedOff = (ids) => {
      for (const id of ids) {
        this.handedOffAt.delete(id);
        this.handedOffAt.set(id, performance.now());
      }
    };
  }

  get blockedCount(): number {
    return this.blocked.size;
  }

  /** Such an entity may have taken the place of a ghost that a client saw, which has then not died. */
  hasJustArrived(id: number): boolean {
    return this.arrivedAt.has(id) && this.context.world.store.owns(id);
  }

  listJustArrived(): number[] {
    return [...this.arrivedAt.keys()].filter((id) => this.hasJustArrived(id));
  }

  /** For each entity, for how many milliseconds it has surely not been here, in the world or in a letter; or -1 if it is owned. */
  absencesOf(ids: readonly number[]): number[] {
    const { world, links } = this.context;
    const now = performance.now();
    const passing = new Set(links.all.flatMap(({ outbox }) => outbox.flatMap(({ entities }) => entities)));
    for (const { op, id } of world.queue.list) if (op === 'spawn') passing.add(id);
    return ids.map((id) => {
      if (world.store.owns(id)) return -1;
      if (passing.has(id) || this.blocked.has(id)) return 0;
      return Math.min(now - (this.handedOffAt.get(id) ?? this.startedAt), MEMORY_MS);
    });
  }

  /** Runs at every step. */
  tidy(): void {
    const { steps, guard } = this.context;
    forgetBefore(this.arrivedAt, steps - STAY_STEPS);
    forgetBefore(this.handedOffAt, performance.now() - MEMORY_MS);
    if (steps % RETRY_STEPS !== 0) return;
    for (const handOff of [...this.blocked.values()].slice(0, MAX_DEPARTURES)) guard(() => this.arrive(handOff));
  }

  /** Hands off the entities that stand on other shards' land. */
  sweep(): void {
    const { world, guard } = this.context;
    this.leftOver.clear();
    for (const [space, plot] of this.foreignPlots()) {
      let count = 0;
      for (const { id } of this.straysOn(space, plot)) {
        if (count++ === MAX_DEPARTURES || !this.isOpen(plot.owner)) {
          this.leftOver.add(plot.owner);
          break;
        }
        // An earlier `onDepart` may have despawned it.
        if (world.store.owns(id)) guard(() => this.departOrRefuse(id, plot.owner));
      }
    }
  }

  /** Whether an entity is too far out to wait. Nearer in, it sees and is seen just as on this shard's own land. */
  hasFarStrays(): boolean {
    for (const [space, plot] of this.foreignPlots()) {
      for (const { x, y } of this.straysOn(space, plot))
        if (!this.isNearOwnLand(space.name, x, y, MARGIN / 2) && this.isOpen(plot.owner)) return true;
    }
    return false;
  }

  /** Throws, and changes nothing, if the entity is too large. */
  depart(id: number, to: string): void {
    const { world, links, membership } = this.context;
    world.store.beginWrite();
    const entity = readRecord(world, id);
    const realmVersion = membership.charter.rules.version;
    const letter = packLetter('handOff', { realmVersion, entity, observers: this.listener.observersOf(id) });
    if (letter.length > MAX_ENTITY_BYTES)
      fail('INVALID_VALUE', `entity ${id} cannot go to shard '${to}': it has more than ${MAX_ENTITY_BYTES} bytes`);
    try {
      if (world.spaceOf(id) === undefined) despawn(world.store, id);
      else writeRecord(world, entity, true);
    } catch (error) {
      // It may be gone even so, with no room for its ghost.
      if (world.store.owns(id)) throw error;
    }
    links.to(to).post(letter, false, id, to === this.departingTo);
    this.ghosts.noteDeparture(id, to);
    this.counts.departures++;
    const outer = this.departingTo;
    this.departingTo = to;
    try {
      this.listener.departed(id, to);
    } finally {
      this.departingTo = outer;
    }
  }

  private *foreignPlots(): Generator<[SpaceHandle, Plot]> {
    const { world, membership, name } = this.context;
    for (const space of world.spaces) {
      for (const plot of membership.land.plotsIn(space.name)) {
        if (plot.owner !== name && !space.isDropped) yield [space, plot];
      }
    }
  }

  /** The entities that should go to the plot's owner. */
  private *straysOn(space: SpaceHandle, plot: Plot): Generator<{ id: number; x: number; y: number }> {
    const { found } = this;
    const cursor = this.cursor.in(space).box(plot.minX, plot.minY, plot.maxX, plot.maxY);
    const count = cursor.fill(found.ids, { x: found.x, y: found.y });
    for (let at = 0; at < count; at++) {
      const [id, x, y] = [found.ids[at], found.x[at], found.y[at]];
      const dithers = this.arrivedAt.has(id) && this.isNearOwnLand(space.name, x, y, MARGIN);
      if (holds(plot, x, y) && !this.refused.has(id) && !dithers) yield { id, x, y };
    }
  }

  private isOpen(peer: string): boolean {
    const { membership, links } = this.context;
    return findMember(membership.charter, peer)?.isJoined === true && links.to(peer).hasRoom;
  }

  private departOrRefuse(id: number, to: string): void {
    try {
      this.depart(id, to);
    } catch (error) {
      if (error instanceof HinterlandError && error.code === 'INVALID_VALUE') this.refused.add(id);
      throw error;
    }
  }

  /** `share` is a share of `border`. */
  private isNearOwnLand(space: string, x: number, y: number, share: number): boolean {
    const { land, self } = this.context.membership;
    return land.plotsOf(self.name, space).some((plot) => holds(grow(plot, self.border * share), x, y));
  }

  private arrive(handOff: HandOff): void {
    const { world, ledger, membership, steps } = this.context;
    const { id } = handOff.entity;
    const wasBlocked = this.blocked.delete(id);
    const note = (): void => ledger.note(BLOCKED + id, () => this.blocked.get(id));
    if (wasBlocked) note();
    const isOld = handOff.realmVersion < membership.charter.rules.version;
    const queued = world.queue.length;
    try {
      writeRecord(world, isOld ? upgradeRecord(world, handOff.entity) : handOff.entity, false);
    } catch (error) {
      // `migrate` may have queued commands, and will run again.
      world.queue.truncate(queued);
      this.blocked.set(id, handOff);
      note();
      if (wasBlocked) return;
      throw naming(`entity ${id} could not arrive, and will be tried again`, error);
    }
    this.ghosts.noteArrival(id);
    this.arrivedAt.delete(id);
    this.arrivedAt.set(id, steps);
    this.counts.arrivals++;
    this.listener.arrived(handOff);
  }
}
