// Leaves and the followed entity come first in each packet. So an item of nearly `maxBytes` might never fit, and yet may
// not exceed the budget. After a few tries it gets a packet of its own.

import type { ItemName } from './agenda.js';

/** After this many packets in a row with no room for something, the order of the next packet changes for once. */
export const MOST_BLOCKED_PACKETS = 2;

/** An item of the agenda, or the first event that waits. */
export type BulkyItem = ItemName | 'event';

export class BulkyItems {
  /** Those that the last packet had no room for, and for how many packets in a row there have been any. */
  private items: readonly BulkyItem[] = [];
  private blockedPackets = 0;
  private turns = 0;

  /** Call it for each packet that was filled. */
  noteLeftOut(items: readonly BulkyItem[]): void {
    this.items = items;
    this.blockedPackets = items.length > 0 ? this.blockedPackets + 1 : 0;
  }

  /** The one that is to have the next packet, if any. They take turns. */
  takeDue(): BulkyItem | undefined {
    if (this.blockedPackets < MOST_BLOCKED_PACKETS) return undefined;
    this.blockedPackets = 0;
    return this.items[this.turns++ % this.items.length];
  }
}
