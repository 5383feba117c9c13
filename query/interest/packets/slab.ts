import { grown } from '../../../storage/base/arrays.js';

/** Records of f64, all of one length, that are named by their slot. Allocating may replace `numbers`. */
export class Slab {
  numbers = new Float64Array(0);
  /** How many slots have ever been handed out. */
  size = 0;
  readonly stride: number;
  private readonly freeSlots: number[] = [];

  constructor(stride: number) {
    this.stride = stride;
  }

  /** The record holds whatever it held before. */
  allocate(): number {
    const slot = this.freeSlots.pop() ?? this.size++;
    if (this.size * this.stride > this.numbers.length) this.numbers = grown(this.numbers, 16 * this.stride);
    return slot;
  }

  free(slot: number): void {
    this.freeSlots.push(slot);
  }
}
