// The shard's end of gateways' messages. They skip the outbox, since a gateway has no disk and input cannot wait.

import type { Context } from '../delivery/context.js';
import type { Mail } from '../entities/mail.js';
import { addTo } from '../realm/lists.js';
import type { Frames, Input } from '../realm/protocol.js';

/** Several times as long as a gateway goes on repeating a parcel. */
const MEMORY_MS = 60_000;

type InputReceipt = Frames['inputReceipts'][number];

export class Inputs {
  private readonly context: Context;
  private readonly mail: Mail;
  /** Both by gateway and entity. A gateway has one parcel under way for each entity. */
  private readonly waiting = new Map<string, { gateway: string; input: Input }>();
  private readonly answered = new Map<string, { receipt: InputReceipt; at: number }>();

  constructor(context: Context, mail: Mail) {
    this.context = context;
    this.mail = mail;
    context.wire.on('inputs', (inputs, { name: gateway }) => {
      for (const input of inputs) {
        const key = `${input.id} ${gateway}`;
        if (input.serial > (this.waiting.get(key)?.input.serial ?? -1)) this.waiting.set(key, { gateway, input });
      }
    });
  }

  /** Runs in every tick. */
  deliver(): void {
    const { answered } = this;
    const now = performance.now();
    const receipts = new Map<string, InputReceipt[]>();
    for (const [key, { gateway, input }] of this.waiting) {
      const last = answered.get(key)?.receipt;
      const receipt = last !== undefined && last.serial >= input.serial ? last : this.receiptFor(input);
      answered.delete(key);
      answered.set(key, { receipt, at: now });
      addTo(receipts, gateway, receipt);
    }
    this.waiting.clear();
    for (const [gateway, list] of receipts) this.context.wire.send(gateway, 'inputReceipts', list);
    for (const [key, { at }] of answered) {
      if (now - at < MEMORY_MS) break;
      answered.delete(key);
    }
  }

  private receiptFor({ id, serial, run, messages }: Input): InputReceipt {
    const { wire, name } = this.context;
    if (run === wire.run) return { ...this.mail.deliver(id, messages), serial };
    return { id, serial, count: run === undefined ? 0 : messages.length, next: name };
  }
}
