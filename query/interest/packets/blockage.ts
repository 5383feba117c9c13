// Makes sure that nothing waits for ever under `maxBytes`. What is due stands in three queues. If packet after packet
// leaves out the oldest item of one, that queue first gets a share of a packet, and then the item gets a whole one.

import type { ItemName } from './agenda.js';

export const enum Queue {
  /** The followed entity, `always`, `owns` and `group`. */
  own,
  others,
  events,
}

const PACKETS_BEFORE_SHARE = 2;
/** By then, both the other entities and the events have been offered a share. */
const PACKETS_BEFORE_WHOLE = 4;

/** A change, an enter or private values, or the first event that waits. */
export type BlockedItem = ItemName | 'event';

export class Blockage {
  /** By `Queue`: how many packets in a row have left out its oldest item, and which that was. */
  private readonly packets = [0, 0, 0];
  private readonly items: (BlockedItem | undefined)[] = [];

  /** The queue that is to go before the observer's own entities in the next packet, if any. */
  get favoured(): Queue | undefined {
    const queue = this.longerBlocked(Queue.others, Queue.events);
    return this.packets[queue] >= PACKETS_BEFORE_SHARE ? queue : undefined;
  }

  /** Call it for each queue of a packet that was filled, with its oldest item if that was left out. */
  note(queue: Queue, leftOut: BlockedItem | undefined): void {
    this.items[queue] = leftOut;
    this.packets[queue] = leftOut === undefined ? 0 : this.packets[queue] + 1;
  }

  /** The item that is to have the next packet to itself, if any. */
  takeOverdue(): BlockedItem | undefined {
    const queue = this.longerBlocked(Queue.own, this.longerBlocked(Queue.others, Queue.events));
    if (this.packets[queue] < PACKETS_BEFORE_WHOLE) return undefined;
    this.packets[queue] = 0;
    return this.items[queue];
  }

  private longerBlocked(first: Queue, second: Queue): Queue {
    return this.packets[second] > this.packets[first] ? second : first;
  }
}
