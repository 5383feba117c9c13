// Asking a shard for land, and giving it. Only the owner gives, so no two shards ever decide about the same land.

import type { Context } from '../delivery/context.js';
import { type HandOffs, MAX_DEPARTURES } from '../entities/hand-offs.js';
import { EVERYWHERE, hasArea, intersect } from '../realm/boxes.js';
import { findMember } from '../realm/charter.js';
import type { LandRequest } from '../realm/protocol.js';
import { type Side, type Slice, Slicer, sideFacing } from './slices.js';

interface Waiter {
  resolve(count: number): void;
  reject(error: Error): void;
}

/** A request that has been acted on, and is answered once its entities are on their way. */
interface Grant {
  readonly asker: string;
  readonly ticket: string;
  readonly to: string;
  readonly count: number;
  /** How many letters `to` must take in to have them all. */
  position?: number;
}

export class Grants {
  private readonly context: Context;
  private readonly handOffs: HandOffs;
  private readonly waiters = new Map<string, Waiter>();
  /** This shard's requests to itself, which wait for the next step like any other. */
  private readonly own: [ticket: string, request: LandRequest][] = [];
  private readonly open = new Map<string, Grant>();
  private tickets = 0;
  private closedBecause: Error | undefined = undefined;

  constructor(context: Context, handOffs: HandOffs) {
    this.context = context;
    this.handOffs = handOffs;
    const { links, membership, ledger } = context;
    for (const [key, grant] of ledger.entries<Grant>('grant\0')) this.open.set(key, grant);
    links.on('request', ({ ticket, request, charter }, peer) => {
      membership.learn(charter);
      this.grant(peer, ticket, request);
    });
    links.on('answer', ({ ticket, count, charter }) => {
      membership.learn(charter);
      this.resolve(ticket, count);
    });
    links.on('land', ({ charter, space }) => {
      membership.learn(charter);
      if (space !== null) this.mergeOwnDeeds(space);
    });
  }

  /** Whether land is moving. If so, steps go on even when the game does not tick. */
  get isBusy(): boolean {
    return this.waiters.size + this.open.size > 0;
  }

  /** Resolves, with how many entities went, when those have reached their new shard. */
  ask(shard: string, request: LandRequest): Promise<number> {
    const { name, wire, links, membership } = this.context;
    if (this.closedBecause !== undefined) return Promise.reject(this.closedBecause);
    const ticket = `${wire.run}.${this.tickets++}`;
    if (shard === name) this.own.push([ticket, request]);
    else links.post(shard, 'request', { ticket, request, charter: membership.charter });
    return new Promise((resolve, reject) => this.waiters.set(ticket, { resolve, reject }));
  }

  takeOwnRequests(): void {
    for (const [ticket, request] of this.own.splice(0))
      this.context.guard(() => this.grant(this.context.name, ticket, request));
  }

  /** Runs after a sweep. */
  answer(): void {
    const { name, links, membership } = this.context;
    for (const [key, grant] of this.open) {
      const { asker, ticket, to, count } = grant;
      if (this.handOffs.leftOver.has(to)) continue;
      grant.position ??= links.to(to).posted;
      // An answer to the receiver itself follows the entities on the same link.
      if (to !== asker && links.to(to).peerTaken < grant.position) continue;
      this.setOpen(key, undefined);
      if (asker === name) this.resolve(ticket, count);
      else links.post(asker, 'answer', { ticket, count, charter: membership.charter });
    }
  }

  close(reason: Error): void {
    this.closedBecause = reason;
    for (const { reject } of this.waiters.values()) reject(reason);
    this.waiters.clear();
  }

  /** Gives `to` all land that no deed names, if this shard has it. */
  giveDefault(to: string): void {
    const { name, membership, links } = this.context;
    if (membership.land.defaultOwner !== name) return;
    membership.writeDeed(to, null, EVERYWHERE);
    links.post(to, 'land', { charter: membership.charter, space: null });
  }

  private resolve(ticket: string, count: number): void {
    this.waiters.get(ticket)?.resolve(count);
    this.waiters.delete(ticket);
  }

  private setOpen(key: string, grant: Grant | undefined): void {
    if (grant === undefined) this.open.delete(key);
    else this.open.set(key, grant);
    this.context.ledger.note(`grant\0${key}`, () => grant);
  }

  private grant(asker: string, ticket: string, request: LandRequest): void {
    const { membership } = this.context;
    const to = request.kind === 'learn' ? asker : request.to;
    let count = 0;
    try {
      if (request.kind === 'learn' || findMember(membership.charter, to)?.role !== 'active') return;
      count = request.kind === 'give' ? this.giveFrom(request) : this.shed(request);
    } finally {
      this.setOpen(`${asker}\0${ticket}`, { asker, ticket, to, count });
    }
  }

  private giveFrom({ to, space, box }: LandRequest & { kind: 'give' }): number {
    const { name, membership } = this.context;
    const part = membership.land
      .plotsOf(name, space)
      .map((plot) => intersect(plot, box))
      .find(hasArea);
    if (part === undefined) return 0;
    return this.give(
      to,
      space,
      this.slicer(space, MAX_DEPARTURES).cut(part, this.sideTowards(to, space, part) ?? 'minX'),
    );
  }

  /** Land that touches the receiver's goes first, so that shards keep their land in one piece. */
  private shed({ to, count }: LandRequest & { kind: 'shed' }): number {
    const { name, membership, world } = this.context;
    const choices = world.spaces.flatMap(({ name: space }) =>
      membership.land.plotsOf(name, space).map((plot) => ({ space, plot, side: this.sideTowards(to, space, plot) })),
    );
    for (const { space, plot, side } of choices.sort((a, b) => Number(!a.side) - Number(!b.side))) {
      const wanted = this.slicer(space, Math.min(count, MAX_DEPARTURES)).cut(plot, side ?? 'minX');
      // One crowded cell is worth giving as long as it leaves the two shards nearer to even.
      const slice = this.slicer(space, 2 * count - 1).measure(wanted.box);
      if (slice.count > 0 && slice.count < 2 * count) return this.give(to, space, slice);
    }
    return 0;
  }

  private sideTowards(to: string, space: string, box: Slice['box']): Side | undefined {
    const plots = this.context.membership.land.plotsOf(to, space);
    return plots.map((plot) => sideFacing(box, plot)).find((side) => side !== undefined);
  }

  private slicer(space: string, most: number): Slicer {
    const { world } = this.context;
    return new Slicer(world.query({ space: world.space(space), owned: true, match: 'center' }), world.cellSize, most);
  }

  /** The next sweep sends the entities after the deed. */
  private give(to: string, space: string, { box, count }: Slice): number {
    const { membership, links } = this.context;
    membership.writeDeed(to, space, box);
    links.post(to, 'land', { charter: membership.charter, space });
    return count;
  }

  /** Replaces many slices by a deed for each whole plot, which keeps the charter small. */
  private mergeOwnDeeds(space: string): void {
    const { name, membership } = this.context;
    const plots = membership.land.plotsOf(name, space);
    if (plots.length >= membership.land.deedsIn(space).filter(({ owner }) => owner === name).length) return;
    for (const plot of plots) membership.writeDeed(name, space, plot);
  }
}
