// Keeps each track's `Copy` in the shadow of the cluster that has its entity, as far as the encoder has seen.

import { Copy, Track } from './layout.js';
import type { PacketMemory } from './memory.js';

const SPARES_AT_A_TIME = 64;

export class Copies {
  /** Of one copy. */
  readonly words: number;
  private readonly memory: PacketMemory;
  /** Unused copies outside any shadow. */
  private readonly spares: number[] = [];

  constructor(memory: PacketMemory, words: number) {
    this.memory = memory;
    this.words = words;
  }

  /** Gives a new track a place in a shadow that is not in use. */
  start(track: number, copy: number): void {
    const { i32 } = this.memory;
    i32[track + Track.copy] = copy;
    i32[copy + Copy.track] = track;
    i32[copy + Copy.movedAt] = 0;
  }

  /** Frees the place of a track's copy. */
  end(track: number): void {
    const { i32 } = this.memory;
    const copy = i32[track + Track.copy];
    if (i32[copy + Copy.track] === 0) this.spares.push(copy);
    i32[copy + Copy.track] = 0;
  }

  /** Moves a track's copy to a place in a shadow that is not in use. */
  moveIn(track: number, copy: number): void {
    this.move(track, copy);
    this.memory.i32[copy + Copy.track] = track;
  }

  /** Empties a place in a shadow. The copy that was there goes to a spare one. */
  moveOut(copy: number): void {
    const { spares, memory, words } = this;
    const track = memory.i32[copy + Copy.track];
    if (track === 0) return;
    if (spares.length === 0) {
      const block = memory.allocate(SPARES_AT_A_TIME * words);
      for (let index = 0; index < SPARES_AT_A_TIME; index++) spares.push(block + index * words);
    }
    this.move(track, spares.pop() as number);
  }

  private move(track: number, target: number): void {
    const { i32 } = this.memory;
    const source = i32[track + Track.copy];
    for (let word: number = Copy.movedAt; word < this.words; word++) i32[target + word] = i32[source + word];
    this.end(track);
    i32[track + Track.copy] = target;
  }
}
