// Regions that a query may read straight from the grid: each is loaded whole or has nothing saved, and has been marked
// as used since the last load. Every query asks this of each cell, so it is a table by position, which may forget.

import { childBit } from '../../space/grid.js';

/** The table wraps around after this many slots on each axis. */
const WIDTH_BITS = 6;
const WRAP = (1 << WIDTH_BITS) - 1;
const LAST_ERA = 2 ** 30;

/** The 4 x 4 regions under one node of the pyramid. */
const enum Slot {
  x = 0,
  y = 1,
  era = 2,
  regions = 3,
  words = 4,
}

function slotOf(x: number, y: number): number {
  return (((y & WRAP) << WIDTH_BITS) | (x & WRAP)) * Slot.words;
}

export class ReadyRegions {
  private readonly slots = new Int32Array(Slot.words << (WIDTH_BITS * 2));
  /** Slots of earlier eras are void. */
  private era = 1;

  has(x: number, y: number): boolean {
    const slot = slotOf(x >> 2, y >> 2);
    return this.isFor(slot, x >> 2, y >> 2) && (this.slots[slot + Slot.regions] & childBit(x, y)) !== 0;
  }

  add(x: number, y: number): void {
    const { slots } = this;
    const slot = slotOf(x >> 2, y >> 2);
    slots[slot + Slot.regions] = childBit(x, y) | (this.isFor(slot, x >> 2, y >> 2) ? slots[slot + Slot.regions] : 0);
    slots[slot + Slot.x] = x >> 2;
    slots[slot + Slot.y] = y >> 2;
    slots[slot + Slot.era] = this.era;
  }

  clear(): void {
    if (++this.era < LAST_ERA) return;
    this.era = 1;
    this.slots.fill(0);
  }

  private isFor(slot: number, x: number, y: number): boolean {
    const { slots } = this;
    return slots[slot + Slot.era] === this.era && slots[slot + Slot.x] === x && slots[slot + Slot.y] === y;
  }
}
