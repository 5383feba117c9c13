// A shard's travelling observers, and their streams of packets to the gateways.
//
// When an observer leaves with its entity, the old shard goes on serving it from ghosts. The new shard offers it to the
// gateway, which starts a stream there and ends the old one. So the client misses no tick.

import type { Table } from '../../tables/table.js';
import { mapTables } from '../../workers/orders.js';
import type { Context } from '../delivery/context.js';
import type { Ghosts } from '../entities/ghosts.js';
import type { Land } from '../realm/land.js';
import { addTo } from '../realm/lists.js';
import type { Attachment, ObserverRecord, Packet } from '../realm/protocol.js';
import { checkName } from '../transport/connect.js';
import { Announcements } from './announcements.js';
import { CrossingEvents } from './crossing-events.js';
import { checkTravelling, type Stream, TravellingObserver, type TravellingOptions } from './travelling-observer.js';

export const MAX_KEY_LENGTH = 200;
/** A gateway that has been silent for this long is sent no more packets. */
const GATEWAY_SILENCE_MS = 10_000;
/** After land has moved, the neighbours need this many steps to send its ghosts. */
const SETTLING_STEPS = 4;
/** The old shard's stream goes on for this many steps, to bring the events from just before the arrival. */
const OVERLAP_STEPS = 2;
/** An offer that gets no answer is repeated for this many steps. After that, the gateway's own probes find the observer. */
const OFFER_STEPS = 20;
/** This many packets of a new stream leave out the events that the client has had from the old shard. */
const CROSSING_PACKETS = 40;
const RECORD = 'observer\0';

export class Travellers {
  readonly events: CrossingEvents;
  private readonly context: Context;
  private readonly ghosts: Ghosts;
  private readonly byKey = new Map<string, TravellingObserver>();
  /** Made when it is needed, since options seldom change. */
  private byFollowed: Map<number, TravellingObserver[]> | undefined = undefined;
  /** Those that have gone to another shard, and are served here until their gateway has switched. */
  private readonly departed = new Set<TravellingObserver>();
  /** Arrivals whose gateways are yet to be told. */
  private readonly offers = new Map<TravellingObserver, { gateway: string; since: number; dueAt: number }>();
  private readonly gatewayHeardAt = new Map<string, number>();
  private readonly announcements: Announcements;
  private land: Land | undefined = undefined;
  private landMovedAt = -Infinity;

  constructor(context: Context, ghosts: Ghosts) {
    this.context = context;
    this.ghosts = ghosts;
    this.events = new CrossingEvents(context.world.router);
    this.announcements = new Announcements(context, this.byKey);
    const { wire, ledger } = context;
    this.land = context.membership.land;
    for (const [key, record] of ledger.entries<ObserverRecord>(RECORD)) {
      this.note(key);
      context.guard(() => this.arrive(record));
    }
    wire.on('probe', (wishes, { name }) => {
      const keys = wishes
        .filter((wish) => this.mayAttach(wish, name) && !this.isOfferWaiting(wish))
        .map(({ key }) => key);
      if (keys.length > 0) wire.send(name, 'offer', keys);
    });
    wire.on('attach', (wishes, { name }) => {
      this.gatewayHeardAt.set(name, performance.now());
      for (const wish of wishes.filter((other) => this.mayAttach(other, name))) this.attach(wish, name);
    });
    wire.on('detach', (streams, { name }) => {
      for (const { key, serial } of streams) {
        for (const traveller of [this.byKey.get(key), ...this.departed]) {
          const stream = traveller?.key === key ? traveller.stream : undefined;
          if (traveller && stream?.gateway === name && stream.serial === serial) traveller.stream = undefined;
        }
      }
    });
    wire.on('gatewayAlive', (_, { name }) => void this.gatewayHeardAt.set(name, performance.now()));
  }

  get size(): number {
    return this.byKey.size;
  }

  get(key: string): TravellingObserver | undefined {
    return this.byKey.get(key);
  }

  observe(key: string, options: TravellingOptions): TravellingObserver {
    const { world } = this.context;
    checkName("an observer's key", key, MAX_KEY_LENGTH);
    world.store.checkNoTransaction('shard.observe');
    checkTravelling(world, options);
    world.store.commits.beforeQueueing();
    const { stream, madeAt: before = 0 } = this.byKey.get(key) ?? {};
    const madeAt = Math.max(Date.now(), before + 1);
    const traveller = this.add({ key, madeAt, options });
    if (stream === undefined) this.announcements.announce(key, madeAt);
    else this.offers.set(traveller, { ...stream, dueAt: 0 });
    return traveller;
  }

  recordsOf(id: number): ObserverRecord[] {
    return this.following(id).map((traveller) => {
      const client = this.clientOf(traveller);
      const visible = [...traveller.visibleBefore, ...traveller.visible()];
      return {
        ...recordOf(traveller),
        leftAt: Date.now(),
        client: client && { gateway: client.gateway, since: client.since, visible },
        events: traveller.stream === undefined ? this.events.pack(traveller.observer.listener) : undefined,
      };
    });
  }

  depart(id: number): void {
    for (const traveller of this.following(id)) {
      this.forget(traveller);
      this.departed.add(traveller);
    }
  }

  arrive(record: ObserverRecord): void {
    const { key, madeAt, options, client, events } = record;
    const { world, steps } = this.context;
    // An observer cannot start to follow an entity that is dead or parked.
    if (world.spaceOf(options.follow as number) === undefined) return;
    if ((this.byKey.get(key)?.madeAt ?? 0) > madeAt || !this.announcements.admit(record)) return;
    const traveller = this.add({
      key,
      madeAt,
      options: mapTables(options, ({ name }) => world.findTable(name) as Table),
    });
    if (events !== undefined) this.events.unpack(traveller.observer.listener, events);
    if (client === undefined) return;
    traveller.visibleBefore = client.visible;
    this.noteLand();
    this.offers.set(traveller, {
      ...client,
      dueAt: Math.max(steps + OVERLAP_STEPS, this.landMovedAt + SETTLING_STEPS),
    });
  }

  /** Runs at the end of every tick. */
  sendPackets(): void {
    const { wire, steps, guard } = this.context;
    this.noteLand();
    for (const traveller of this.departed) {
      if (this.isStillServed(traveller)) continue;
      traveller.observer.dispose();
      this.departed.delete(traveller);
    }
    const packets = new Map<string, Packet[]>();
    for (const traveller of [...this.byKey.values(), ...this.departed]) {
      const { stream } = traveller;
      if (stream !== undefined) guard(() => addTo(packets, stream.gateway, this.encode(traveller, stream)));
    }
    for (const [gateway, list] of packets) wire.send(gateway, 'packets', list);

    const offers = new Map<string, string[]>();
    for (const [traveller, { gateway, dueAt }] of this.offers) {
      if (traveller.stream !== undefined || steps > dueAt + OFFER_STEPS) this.offers.delete(traveller);
      else if (steps >= dueAt && (steps - dueAt) % 2 === 0) addTo(offers, gateway, traveller.key);
    }
    for (const [gateway, keys] of offers) wire.send(gateway, 'offer', keys);
    this.announcements.send();
  }

  pulse(): void {
    for (const [gateway, heardAt] of this.gatewayHeardAt) {
      if (performance.now() - heardAt < GATEWAY_SILENCE_MS) continue;
      this.gatewayHeardAt.delete(gateway);
      for (const traveller of [...this.byKey.values(), ...this.departed])
        if (traveller.stream?.gateway === gateway) traveller.stream = undefined;
    }
  }

  /** The saved records stay. */
  dispose(): void {
    for (const { observer } of [...this.byKey.values(), ...this.departed]) observer.dispose();
  }

  private isStillServed({ key, follow, stream }: TravellingObserver): boolean {
    if (stream === undefined) return this.ghosts.departures.has(follow);
    // It may be back before the gateway has switched to any other shard.
    return this.context.world.store.isGhost(follow) || this.byKey.get(key)?.follow === follow;
  }

  private encode(traveller: TravellingObserver, stream: Stream): Packet {
    const { observer, visibleBefore } = traveller;
    const { listener } = observer;
    if (stream.index < CROSSING_PACKETS) this.events.dropHeard(listener, stream.heard ?? [], visibleBefore);
    if (!this.departed.has(traveller)) return traveller.encode(stream);
    const waiting = this.events.listWaiting(listener);
    const packet = traveller.encode(stream);
    const left = new Set(this.events.listWaiting(listener));
    // The new shard lacks the older of the events that did not fit, so the next packet must take them all.
    if (listener.mailbox?.isEmpty === false) observer.configure({ maxBytes: undefined });
    return { ...packet, eventIds: waiting.filter((id) => !left.has(id)) };
  }

  private mayAttach({ key, serial, since }: Attachment, gateway: string): boolean {
    const traveller = this.byKey.get(key);
    if (traveller === undefined) return false;
    const { stream } = traveller;
    if (stream?.gateway === gateway) return stream.serial < serial;
    const client = this.clientOf(traveller);
    return client === undefined || client.gateway === gateway || client.since <= since;
  }

  /** Whether the old shard's stream must go on a little longer before this client is offered a new one. */
  private isOfferWaiting({ key, since }: Attachment): boolean {
    const offer = this.offers.get(this.byKey.get(key) as TravellingObserver);
    return offer?.since === since && offer.dueAt > this.context.steps;
  }

  private attach(wish: Attachment, gateway: string): void {
    const traveller = this.byKey.get(wish.key) as TravellingObserver;
    const before = this.clientOf(traveller);
    if (before !== undefined && before.gateway !== gateway)
      this.context.wire.send(before.gateway, 'replaced', { key: wish.key, since: before.since });
    traveller.stream = { ...wish, gateway, index: 0 };
  }

  /** Where its client is attached, even if the stream has yet to start here. */
  private clientOf(traveller: TravellingObserver): { gateway: string; since: number } | undefined {
    return traveller.stream ?? this.offers.get(traveller);
  }

  private noteLand(): void {
    const { membership, steps } = this.context;
    if (this.land !== membership.land) this.landMovedAt = steps;
    this.land = membership.land;
  }

  private following(id: number): TravellingObserver[] {
    if (this.byFollowed === undefined) {
      this.byFollowed = new Map();
      for (const traveller of this.byKey.values()) addTo(this.byFollowed, traveller.follow, traveller);
    }
    return (this.byFollowed.get(id) ?? []).filter((traveller) => this.byKey.get(traveller.key) === traveller);
  }

  private add(record: ObserverRecord): TravellingObserver {
    const { key } = record;
    const traveller: TravellingObserver = new TravellingObserver(this.context.world, record, (isDisposed) => {
      this.departed.delete(traveller);
      if (this.byKey.get(key) !== traveller) return;
      if (isDisposed) this.forget(traveller);
      else this.byFollowed = undefined;
      this.note(key);
      this.context.world.store.commits.beforeQueueing();
    });
    this.byKey.get(key)?.dispose();
    this.byKey.set(key, traveller);
    this.byFollowed = undefined;
    this.note(key);
    return traveller;
  }

  private forget(traveller: TravellingObserver): void {
    this.byKey.delete(traveller.key);
    this.offers.delete(traveller);
    this.note(traveller.key);
  }

  private note(key: string): void {
    this.context.ledger.note(RECORD + key, () => {
      const traveller = this.byKey.get(key);
      return traveller && recordOf(traveller);
    });
  }
}

function recordOf({ key, madeAt, observer }: TravellingObserver): ObserverRecord {
  const { x, y, z, ...options } = mapTables(observer.options, ({ name, schema }) => ({ name, schema }));
  return { key, madeAt, options };
}
