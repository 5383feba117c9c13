import { squareSlot } from '../format/plane-map.js';

/** It can hold all of a square that has this many regions a side. */
const SIDE = 64;

const enum Slot {
  space = 0,
  x = 1,
  y = 2,
  /** `era` when the slot was filled. */
  era = 3,
  words = 4,
}

/** A cache of regions that are known to be loaded. Asking a `Region` itself costs a query several cache misses. */
export class RecentRegions {
  private readonly slots = new Int32Array(SIDE * SIDE * Slot.words);
  private era = 1;

  has(space: number, x: number, y: number): boolean {
    const { slots } = this;
    const at = slotOf(space, x, y);
    const isHere = slots[at + Slot.x] === x && slots[at + Slot.y] === y && slots[at + Slot.space] === space;
    return isHere && slots[at + Slot.era] === this.era;
  }

  add(space: number, x: number, y: number): void {
    const { slots } = this;
    const at = slotOf(space, x, y);
    slots[at + Slot.space] = space;
    slots[at + Slot.x] = x;
    slots[at + Slot.y] = y;
    slots[at + Slot.era] = this.era;
  }

  clear(): void {
    if (++this.era < 2 ** 30) return;
    this.slots.fill(0);
    this.era = 1;
  }
}

function slotOf(space: number, x: number, y: number): number {
  return squareSlot(space, x, y, SIDE) * Slot.words;
}
