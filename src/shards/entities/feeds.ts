// Works out who this shard's neighbours are and what each can see, and runs a feed of ghosts to each.

import { MAX_WAITING_EVENTS } from '../../../query/interest/packets/mailbox.js';
import type { Emitted } from '../../observers/listener.js';
import type { Context } from '../delivery/context.js';
import { grow, overlaps } from '../realm/boxes.js';
import { type Charter, findMember, type Member } from '../realm/charter.js';
import { addTo } from '../realm/lists.js';
import type { RemoteEvent } from '../realm/protocol.js';
import { type Area, Feed } from './feed.js';
import { packEvent } from './remote-events.js';
import { WrittenColumns } from './written-columns.js';

/** An entity may be this share of `border` beyond its shard's land, so ghosts reach that much further. */
export const MARGIN = 1 / 8;

export class Feeds {
  readonly written: WrittenColumns;
  private readonly context: Context;
  private readonly byPeer = new Map<string, Feed>();
  private events: RemoteEvent[] = [];
  /** The entities that have arrived since the last update. */
  private readonly arrivals: number[] = [];
  /** What the areas were worked out from. */
  private charter: Charter | undefined = undefined;
  private spaces: unknown = undefined;

  constructor(context: Context) {
    this.context = context;
    this.written = new WrittenColumns(context.world.store);
    context.wire.on('resendGhosts', (_, { name }) => {
      this.to(name).needsWhole = true;
    });
  }

  isNeighbour(peer: string): boolean {
    return this.byPeer.get(peer)?.isActive === true;
  }

  /** Passes on an event that observers on other shards may have to get. */
  noteEvent(id: number, event: Emitted): void {
    if (this.byPeer.size === 0 || this.events.length >= MAX_WAITING_EVENTS) return;
    const remote = packEvent(this.context.world, id, event);
    if (remote !== undefined) this.events.push(remote);
  }

  noteArrival(id: number): void {
    this.arrivals.push(id);
  }

  update(departures: ReadonlyMap<number, unknown>): void {
    const { world, membership } = this.context;
    if (this.charter !== membership.charter || this.spaces !== world.store.spaces.list) this.findAreas();
    const diedOnArrival = this.arrivals.splice(0).filter((id) => !world.has(id) && !departures.has(id));
    for (const feed of this.byPeer.values()) feed.update(departures, this.events, diedOnArrival);
    this.events = [];
    this.written.clear();
  }

  pulse(): void {
    for (const feed of this.byPeer.values()) feed.pulse();
  }

  dispose(): void {
    for (const feed of this.byPeer.values()) feed.dispose();
  }

  private to(peer: string): Feed {
    if (!this.byPeer.has(peer)) this.byPeer.set(peer, new Feed(this.context, this.written, peer));
    // The link notices when the neighbour falls silent.
    this.context.links.to(peer);
    return this.byPeer.get(peer) as Feed;
  }

  private findAreas(): void {
    const { world, membership, name } = this.context;
    const { charter, land, self } = membership;
    const areas = new Map<string, Area[]>([...this.byPeer.keys()].map((peer) => [peer, []]));
    for (const { name: space } of world.spaces) {
      const own = land.plotsOf(name, space).map((plot) => grow(plot, self.border * MARGIN));
      for (const plot of land.plotsIn(space)) {
        const { border, isJoined } = findMember(charter, plot.owner) as Member;
        const area = { ...grow(plot, border * (1 + MARGIN)), space };
        if (plot.owner !== name && isJoined && own.some((box) => overlaps(box, area))) addTo(areas, plot.owner, area);
      }
    }
    for (const [peer, list] of areas) this.to(peer).setAreas(list);
    this.charter = charter;
    this.spaces = world.store.spaces.list;
  }
}
