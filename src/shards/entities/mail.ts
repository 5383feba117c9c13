// Messages and commands for entities, wherever those are.
//
// The sender keeps a queue for each entity, and has at most one parcel of it under way. The shard that gets a parcel
// delivers it or sends it back, and never passes it on. So nothing overtakes, however the entity moves meanwhile.

import { fail } from '../../../storage/base/errors.js';
import type { Command } from '../../../storage/writes/commands/command.js';
import type { Context } from '../delivery/context.js';
import { findMember } from '../realm/charter.js';
import type { Receipt } from '../realm/protocol.js';
import type { Ghosts } from './ghosts.js';
import { applyCommand, firstParcelOf, packCommand, unpack } from './items.js';
import { Search } from './search.js';

/** What may wait for one entity, and in all. Each item counts as its bytes plus `ITEM_BYTES`. */
const MAX_QUEUE_BYTES = 2 ** 23;
const MAX_TOTAL_BYTES = 2 ** 26;
const ITEM_BYTES = 128;
/** After this many parcels in a row have come back, the shards' hints are no longer followed. */
const MAX_RETURNS = 3;
const MAX_ADDRESSES = 2 ** 16;
/** At most this many of the queues that wait are looked at in a step, so a shard that is down slows no other. */
const REVISITS = 2048;
const QUEUE = 'mail\0';
const COMMANDS = 'commands';

interface Queue {
  readonly items: Uint8Array[];
  isUnderWay: boolean;
}

interface OpenQueue extends Queue {
  hasCommands: boolean;
  bytes: number;
  returns: number;
  /** How many of the first items were queued before a search that found the entity dead. */
  doomed: number;
  isDead: boolean;
}

export interface MailListener {
  onMessage?(id: number, message: never): void;
  onUndeliverable?(id: number, message: never): void;
}

function weightOf(items: readonly Uint8Array[]): number {
  return items.reduce((sum, { length }) => sum + length + ITEM_BYTES, 0);
}

export class Mail {
  /** How many items wait or are under way. */
  size = 0;
  /** False outside a tick, when parcels are sent back. */
  isDelivering = false;
  private readonly context: Context;
  private readonly ghosts: Ghosts;
  private readonly listener: MailListener;
  private readonly search: Search;
  private readonly queues = new Map<number, OpenQueue>();
  /** The ids of the queues that may have something to do in this step, and the others in turn. */
  private readonly due = new Set<number>();
  private inTurn = this.queues.keys();
  /** Where entities that have no ghost here were last found. */
  private readonly addresses = new Map<number, string>();
  private bytes = 0;
  private hasSavedCommands = false;

  constructor(context: Context, ghosts: Ghosts, listener: MailListener) {
    this.context = context;
    this.ghosts = ghosts;
    this.listener = listener;
    this.search = new Search(context, (id, owner) => {
      if (owner !== undefined) this.remember(id, owner);
      Object.assign(this.queues.get(id) ?? {}, { isDead: owner === undefined, returns: 0 });
      this.due.add(id);
    });
    const { ledger, links } = context;
    for (const [id, { items, isUnderWay }] of ledger.entries<Queue>(QUEUE)) {
      for (const item of items) this.append(Number(id), item, unpack(item).op !== 'message').isUnderWay = isUnderWay;
    }
    for (const [id, item] of ledger.get<[number, Uint8Array][]>(COMMANDS) ?? []) this.append(id, item, true);
    ledger.note(COMMANDS, () => undefined);
    links.on('parcel', ({ id, items }, peer) => links.post(peer, 'receipt', this.deliver(id, items)));
    links.on('receipt', (receipt) => this.settle(receipt));
  }

  /** Inside a transaction, it takes effect when that succeeds. */
  send(id: number, item: Uint8Array, isCommand = false): void {
    const { store } = this.context.world;
    store.commits.beforeQueueing();
    if ((this.queues.get(id)?.bytes ?? 0) > MAX_QUEUE_BYTES || this.bytes > MAX_TOTAL_BYTES)
      fail('BACKLOG_FULL', `too many messages wait for other shards to send one to entity ${id}; is a shard down?`);
    if (store.undoLog === undefined) this.append(id, item, isCommand);
    else store.undoLog.onCommit(() => this.append(id, item, isCommand));
  }

  /** Sends a command by mail if its entity is elsewhere, or if it would overtake a command that was sent so. */
  forward(command: Command): boolean {
    const { id } = command;
    const isForMail =
      this.isForOthers(command) || (command.op !== 'spawn' && this.queues.get(id)?.hasCommands === true);
    if (isForMail) this.send(id, packCommand(this.context.world, command), true);
    return isForMail;
  }

  /** A checkpoint saves the queued commands for owned entities by itself, but not those for ghosts. */
  noteQueuedCommands(): void {
    const { world, ledger } = this.context;
    const commands = world.queue.list.filter((command) => this.isForOthers(command));
    if (commands.length === 0 && !this.hasSavedCommands) return;
    this.hasSavedCommands = commands.length > 0;
    const items = commands.map((command) => [command.id, packCommand(world, command)]);
    ledger.note(COMMANDS, () => (items.length > 0 ? items : undefined));
  }

  /** Delivers as many items as it can, which is none unless the entity is owned here. */
  deliver(id: number, items: readonly Uint8Array[]): Receipt {
    const { world, guard } = this.context;
    let count = 0;
    while (count < items.length && this.isDelivering && world.store.owns(id)) {
      const item = unpack(items[count++]);
      guard(() =>
        item.op === 'message' ? this.listener.onMessage?.(id, item.message as never) : applyCommand(world, id, item),
      );
    }
    return { id, count, next: world.store.owns(id) ? this.context.name : this.ghosts.ownerOf(id) };
  }

  /** Makes the next few waiting queues due, since nothing tells a queue when its entity or a link has changed. */
  revisit(): void {
    for (let left = Math.min(this.queues.size, REVISITS); left > 0; ) {
      const { value: id } = this.inTurn.next();
      if (id === undefined) this.inTurn = this.queues.keys();
      else {
        this.due.add(id);
        left--;
      }
    }
  }

  /** Delivers what waits for this shard's own entities, and gives up on what waits for dead ones. */
  deliverHere(): void {
    const { world, guard } = this.context;
    for (const id of [...this.due]) {
      const queue = this.queues.get(id);
      if (queue === undefined || queue.isUnderWay) continue;
      if (world.store.owns(id)) this.remove(id, queue, this.deliver(id, queue.items.slice()).count);
      else if (queue.isDead) {
        for (const item of this.remove(id, queue, queue.doomed).map(unpack)) {
          if (item.op === 'message') guard(() => this.listener.onUndeliverable?.(id, item.message as never));
        }
      }
    }
  }

  /** Posts a parcel for each entity whose shard is known, and looks for the others. */
  dispatch(): void {
    const { world, links } = this.context;
    for (const id of this.due) {
      const queue = this.queues.get(id);
      const isWaiting = queue !== undefined && !queue.isUnderWay;
      // Those are for `deliverHere`.
      if (isWaiting && (queue.isDead || world.store.owns(id))) continue;
      this.due.delete(id);
      if (!isWaiting) continue;
      const to = this.addressOf(id, queue);
      if (to === undefined || links.to(to).isSilent) {
        if (this.search.start(id)) queue.doomed = queue.items.length;
      } else if (links.to(to).hasRoom) {
        links.post(to, 'parcel', { id, items: firstParcelOf(queue.items) });
        queue.isUnderWay = true;
        this.search.stop(id);
        this.note(id);
      }
    }
    this.search.ask();
  }

  private isForOthers({ op, id }: Command): boolean {
    return op !== 'spawn' && (this.context.world.store.isGhost(id) || this.ghosts.departures.has(id));
  }

  private addressOf(id: number, { returns }: OpenQueue): string | undefined {
    const { name, membership } = this.context;
    if (returns >= MAX_RETURNS) return undefined;
    const to = this.ghosts.departures.get(id)?.to ?? this.addresses.get(id) ?? this.ghosts.ownerOf(id);
    return to === undefined || to === name || findMember(membership.charter, to)?.role === 'drained' ? undefined : to;
  }

  private settle({ id, count, next }: Receipt): void {
    const queue = this.queues.get(id) as OpenQueue;
    queue.isUnderWay = false;
    queue.returns = next === undefined ? MAX_RETURNS : count > 0 ? 0 : queue.returns + 1;
    // A ghost tells of the entity's next move sooner than a parcel would.
    if (next === undefined || next === this.ghosts.ownerOf(id)) this.addresses.delete(id);
    else this.remember(id, next);
    this.remove(id, queue, count);
  }

  private remember(id: number, owner: string): void {
    if (this.addresses.size === MAX_ADDRESSES) this.addresses.clear();
    this.addresses.set(id, owner);
  }

  private append(id: number, item: Uint8Array, isCommand: boolean): OpenQueue {
    const queue = this.queues.get(id) ?? {
      items: [],
      isUnderWay: false,
      hasCommands: false,
      bytes: 0,
      returns: 0,
      doomed: 0,
      isDead: false,
    };
    this.queues.set(id, queue);
    queue.items.push(item);
    queue.hasCommands ||= isCommand;
    this.count(id, queue, [item], 1);
    return queue;
  }

  private remove(id: number, queue: OpenQueue, count: number): Uint8Array[] {
    const items = queue.items.splice(0, count);
    queue.isDead = false;
    this.search.stop(id);
    if (queue.items.length === 0) this.queues.delete(id);
    this.count(id, queue, items, -1);
    return items;
  }

  private count(id: number, queue: OpenQueue, items: readonly Uint8Array[], sign: number): void {
    this.size += sign * items.length;
    this.bytes += sign * weightOf(items);
    queue.bytes += sign * weightOf(items);
    this.due.add(id);
    this.note(id);
  }

  private note(id: number): void {
    this.context.ledger.note(QUEUE + id, (): Queue | undefined => {
      const queue = this.queues.get(id);
      return queue && { items: queue.items, isUnderWay: queue.isUnderWay };
    });
  }
}
