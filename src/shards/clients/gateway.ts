import { randomUUID } from 'node:crypto';
import { MAX_WAITING_EVENTS } from '../../../query/interest/packets/mailbox.js';
import { checkFunction, checkOptions } from '../../../storage/base/checks.js';
import { fail } from '../../../storage/base/errors.js';
import { packMessage } from '../entities/items.js';
import type { Attachment, Frames, Packet } from '../realm/protocol.js';
import { Wire } from '../realm/wire.js';
import { checkName, connect, REALM_OPTION_NAMES, type RealmOptions } from '../transport/connect.js';
import { GatewayOutbox } from './gateway-outbox.js';
import { MAX_KEY_LENGTH } from './travellers.js';

const PULSE_MS = 100;
/** A client is looked for on every shard after this long with no packet, or only those of a shard that it has left. */
const PROBE_MS = 500;
const ALIVE_MS = 2000;
const NO_EVENTS: readonly number[] = [];

interface Client {
  readonly key: string;
  readonly onPacket: (packet: Uint8Array, follow: number) => void;
  readonly since: number;
  /** The stream that it gets: its shard, its serial, and the index of its next packet. */
  shard: string | undefined;
  serial: number;
  index: number;
  tick: number | undefined;
  /** The events that it has had from a shard that its observer has left. */
  eventIds: readonly number[];
  heardAt: number;
  probedAt: number;
}

function wishOf({ key, serial, since, tick }: Client): Attachment {
  return { key, serial, since, tick };
}

/** The link between players' sockets and a realm. It holds no state that a restart would lose. `connectGateway` makes it. */
export class Gateway {
  private readonly wire: Wire;
  private readonly outbox: GatewayOutbox;
  private readonly clients = new Map<string, Client>();
  private readonly timer: NodeJS.Timeout;
  private serial = 0;
  private aliveAt = 0;

  /** @internal */
  constructor(wire: Wire) {
    this.wire = wire;
    this.outbox = new GatewayOutbox(wire);
    this.timer = setInterval(() => this.pulse(), PULSE_MS).unref();
    wire.on('offer', (keys, { name }) => this.accept(name, keys));
    // A client may have attached before its observer was made.
    wire.on('observed', (observers, { name }) =>
      this.accept(
        name,
        observers.map(({ key }) => key),
      ),
    );
    wire.on('replaced', ({ key, since }) => {
      if (this.clients.get(key)?.since === since) this.detach(key);
    });
    wire.on('packets', (packets, { name }) => this.receive(packets, name));
  }

  /**
   * Passes `onPacket` the packets of the observer with that key, from whichever shard has it, in an order that one
   * `Replica` accepts, each with the id that the observer follows. The first replaces the client's whole view. The
   * observer need not exist yet. Returns a function that detaches; attaching a key again, here or on another gateway,
   * ends the earlier attachment's packets.
   */
  attach(key: string, onPacket: (packet: Uint8Array, follow: number) => void): () => void {
    this.checkOpen();
    checkName("an observer's key", key, MAX_KEY_LENGTH);
    checkFunction(onPacket, 'attach');
    const client: Client = {
      key,
      onPacket,
      since: Date.now(),
      shard: undefined,
      serial: ++this.serial,
      index: 0,
      tick: undefined,
      eventIds: NO_EVENTS,
      heardAt: 0,
      probedAt: performance.now(),
    };
    this.clients.set(key, client);
    this.wire.broadcast('probe', [wishOf(client)]);
    return () => void (this.clients.get(key) === client && this.detach(key));
  }

  /** Stops that key's packets. The observer stays. */
  detach(key: string): void {
    const { shard, serial } = this.clients.get(key) ?? {};
    this.clients.delete(key);
    if (shard !== undefined && serial !== undefined) this.wire.send(shard, 'detach', [{ key, serial }]);
  }

  /**
   * Sends plain data to `onMessage` on the shard that owns the entity, in order and never twice. It is lost if that
   * shard crashes, or if no shard takes it for ten seconds. False, and nothing is sent, if too much waits for the entity.
   */
  send(id: number, message: unknown): boolean {
    this.checkOpen();
    return this.outbox.add(id, packMessage(id, message));
  }

  /** Detaches every client and disconnects. */
  async close(): Promise<void> {
    clearInterval(this.timer);
    for (const key of [...this.clients.keys()]) this.detach(key);
    await this.wire.close();
  }

  private checkOpen(): void {
    if (this.wire.isClosed) fail('CLOSED', 'this gateway has been closed');
  }

  private accept(from: string, keys: readonly string[]): void {
    const clients = keys.flatMap((key) => this.clients.get(key) ?? []);
    const isAskedFor = ({ shard, index, heardAt }: Client): boolean =>
      shard === from && index === 0 && performance.now() - heardAt < PROBE_MS / 2;
    this.start(
      from,
      clients.filter((client) => !isAskedFor(client)),
    );
  }

  /** From now on, these clients get only the packets of a new stream. */
  private start(shard: string, clients: readonly Client[]): void {
    for (const client of clients)
      Object.assign(client, { shard, serial: ++this.serial, index: 0, heardAt: performance.now() });
    const wishes = clients.map((client) => ({ ...wishOf(client), heard: client.eventIds }));
    if (wishes.length > 0) this.wire.send(shard, 'attach', wishes);
  }

  private receive(packets: readonly Packet[], shard: string): void {
    const unwanted: Frames['detach'][number][] = [];
    const broken: Client[] = [];
    for (const { key, serial, index, tick, follow, bytes, eventIds } of packets) {
      const client = this.clients.get(key);
      if (client?.serial !== serial || client.shard !== shard) unwanted.push({ key, serial });
      else if (index > client.index) broken.push(client);
      else if (index === client.index) {
        Object.assign(client, { index: index + 1, tick });
        const isFromOwner = eventIds === undefined;
        if (isFromOwner) client.heardAt = performance.now();
        client.eventIds = isFromOwner ? NO_EVENTS : [...client.eventIds, ...eventIds].slice(-MAX_WAITING_EVENTS);
        if (index === 0) this.outbox.redirect(follow, shard);
        // The frame's buffer holds other players' packets. A callback that throws must not cost them theirs.
        const packet = new Uint8Array(bytes);
        queueMicrotask(() => this.clients.get(key) === client && client.onPacket(packet, follow));
      }
    }
    if (unwanted.length > 0) this.wire.send(shard, 'detach', unwanted);
    this.start(shard, broken);
  }

  private pulse(): void {
    const now = performance.now();
    const silent: Attachment[] = [];
    for (const client of this.clients.values()) {
      if (now - Math.max(client.heardAt, client.probedAt) < PROBE_MS) continue;
      client.probedAt = now;
      silent.push(wishOf(client));
    }
    if (silent.length > 0) this.wire.broadcast('probe', silent);
    if (now - this.aliveAt >= ALIVE_MS) {
      this.aliveAt = now;
      const shards = new Set(Array.from(this.clients.values(), ({ shard }) => shard));
      for (const shard of shards) if (shard !== undefined) this.wire.send(shard, 'gatewayAlive', null);
    }
    this.outbox.pulse();
  }
}

/** Connects the process that holds the players' sockets to a realm. The shards may start before it or after. */
export async function connectGateway(options: RealmOptions): Promise<Gateway> {
  checkOptions(options, REALM_OPTION_NAMES, 'connectGateway');
  return new Gateway(new Wire(await connect(options), `gateway-${randomUUID()}`));
}
