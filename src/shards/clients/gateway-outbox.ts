// A gateway's messages to entities. Like a shard's mail, it has one parcel under way for each entity; but it is not saved.

import { firstParcelOf } from '../entities/items.js';
import { addTo } from '../realm/lists.js';
import type { Frames, Input } from '../realm/protocol.js';
import type { Wire } from '../realm/wire.js';

const MAX_WAITING_MESSAGES = 1024;
const MAX_WAITING_BYTES = 2 ** 21;
const RESEND_MS = 200;
/** After this long with no delivery, the entity is looked for on other shards. */
const STUCK_MS = 1500;
/** Input that no shard has taken for this long is dropped. */
const PATIENCE_MS = 10_000;

interface Queue {
  readonly messages: Uint8Array[];
  bytes: number;
  shard: string | undefined;
  parcel: Input | undefined;
  sentAt: number;
  /** When a message was last delivered, or the queue stopped being empty. */
  movedAt: number;
}

export class GatewayOutbox {
  private readonly wire: Wire;
  private readonly queues = new Map<number, Queue>();
  /** The queues that have something to send now. */
  private readonly ready = new Set<number>();
  private readonly runs = new Map<string, number>();
  private serial = 0;

  constructor(wire: Wire) {
    this.wire = wire;
    for (const kind of ['sought', 'inputReceipts', 'packets', 'joined'] as const) {
      wire.on(kind, (_, { name, run }) => {
        if (run > (this.runs.get(name) ?? 0)) this.runs.set(name, run);
      });
    }
    wire.on('sought', ({ ids, absences }, { name }) => {
      ids.forEach((id, at) => {
        const queue = this.queues.get(id);
        if (queue === undefined || absences[at] >= 0 || queue.shard === name) return;
        const { parcel } = queue;
        if (parcel === undefined) this.redirect(id, name);
        // Nobody can tell whether the silent shard delivered it.
        else if (this.isStuck(queue)) this.settle({ ...parcel, count: parcel.messages.length, next: name });
      });
    });
    wire.on('inputReceipts', (receipts) => {
      for (const receipt of receipts) this.settle(receipt);
    });
  }

  /** False if too much waits for that entity. */
  add(id: number, message: Uint8Array): boolean {
    const queue = this.queues.get(id) ?? {
      messages: [],
      bytes: 0,
      shard: undefined,
      parcel: undefined,
      sentAt: 0,
      movedAt: 0,
    };
    if (queue.messages.length >= MAX_WAITING_MESSAGES || queue.bytes >= MAX_WAITING_BYTES) return false;
    this.queues.set(id, queue);
    queue.bytes += message.length;
    if (queue.messages.push(message) > 1) return true;
    queue.movedAt = performance.now();
    this.wake(id);
    return true;
  }

  /** The entity is known to be on that shard. */
  redirect(id: number, shard: string): void {
    const queue = this.queues.get(id);
    if (queue === undefined || queue.parcel !== undefined) return;
    queue.shard = shard;
    this.wake(id);
  }

  pulse(): void {
    const now = performance.now();
    for (const [id, queue] of this.queues) {
      if (now - queue.movedAt > PATIENCE_MS) this.queues.delete(id);
      else if (now - queue.sentAt >= RESEND_MS && queue.messages.length > 0) this.wake(id);
    }
  }

  private isStuck({ movedAt }: Queue): boolean {
    return performance.now() - movedAt > STUCK_MS;
  }

  private settle({ id, serial, count, next }: Frames['inputReceipts'][number]): void {
    const queue = this.queues.get(id);
    if (queue?.parcel?.serial !== serial) return;
    for (const { length } of queue.messages.splice(0, count)) queue.bytes -= length;
    if (count > 0) queue.movedAt = performance.now();
    queue.parcel = undefined;
    queue.shard = next;
    this.wake(id);
  }

  /** All that is woken before the program yields goes in one frame for each shard. */
  private wake(id: number): void {
    if (this.ready.size === 0) queueMicrotask(() => this.flush());
    this.ready.add(id);
  }

  private flush(): void {
    const parcels = new Map<string, Input[]>();
    const lost: number[] = [];
    for (const id of this.ready) {
      const queue = this.queues.get(id);
      if (queue === undefined || queue.messages.length === 0) continue;
      const { shard, messages } = queue;
      queue.sentAt = performance.now();
      if (shard === undefined || this.isStuck(queue)) lost.push(id);
      if (shard === undefined) continue;
      queue.parcel ??= { id, serial: this.serial++, run: this.runs.get(shard), messages: firstParcelOf(messages) };
      addTo(parcels, shard, queue.parcel);
    }
    this.ready.clear();
    for (const [shard, inputs] of parcels) this.wire.send(shard, 'inputs', inputs);
    if (lost.length > 0) this.wire.broadcast('seek', { ids: lost, askedAt: 0 });
  }
}
