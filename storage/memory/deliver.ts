import { Scratch } from '../layout/scratch.js';
import type { Arena } from './arena.js';

/**
 * `TypedArray.set` is far faster than a loop, but needs a view of the exact length. Views are kept for multiples of
 * this.
 */
const BLOCK = 8;

/** Copies what a kernel has left in `Scratch.ids`. */
export function deliver(arena: Arena, count: number, target: Float64Array, start: number): void {
  const { scratchF64 } = arena;
  if (count < BLOCK) {
    for (let index = 0; index < count; index++) target[start + index] = scratchF64[Scratch.ids / 2 + index];
    return;
  }
  target.set(arena.scratchIds(count & -BLOCK), start);
  // The last block may overlap the others. Copying all of it avoids a loop whose length would be mispredicted.
  for (let index = 1; index < BLOCK; index++)
    target[start + count - index] = scratchF64[Scratch.ids / 2 + count - index];
}
