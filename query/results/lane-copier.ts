// Copies the values of many clusters' lanes to an array, through the kernels and the scratch area.

import { Limit, Run } from '../../storage/layout/clusters.js';
import { Scratch } from '../../storage/layout/scratch.js';
import type { Arena } from '../../storage/memory/arena.js';

/** `set` is far faster than a loop but needs a view of just the right length, so views come in blocks of this many bits. */
const BLOCK_BITS = 4;
const copiers = new WeakMap<Arena, LaneCopier>();

export class LaneCopier {
  /** Where the last call stopped in its target. */
  end = 0;
  private readonly arena: Arena;
  private readonly views: (Float64Array | undefined)[] = new Array((Limit.scratchIds >> BLOCK_BITS) + 1).fill(
    undefined,
  );

  private constructor(arena: Arena) {
    this.arena = arena;
    arena.onRelease.add(() => this.views.fill(undefined));
  }

  static of(arena: Arena): LaneCopier {
    const copier = copiers.get(arena) ?? new LaneCopier(arena);
    copiers.set(arena, copier);
    return copier;
  }

  /** Makes some lanes of a cluster the nth that `copyQueued` copies. */
  queue(index: number, cluster: number, low: number, high: number): void {
    const { scratchI32 } = this.arena;
    const at = Scratch.runs + index * Run.words;
    scratchI32[at + Run.cluster] = cluster;
    scratchI32[at + Run.low] = low;
    scratchI32[at + Run.high] = high;
  }

  /** Copies from the first `count` runs in the scratch area while whole ones fit. Returns how many of them it took. */
  copyQueued(count: number, target: Float64Array, start: number): number {
    const { kernels, scratchI32 } = this.arena;
    let end = start;
    let done = 0;
    for (let isRoomy = true; isRoomy && done < count; ) {
      isRoomy = target.length - end > Limit.scratchIds;
      const copied = kernels.copyRunIds(done, count, isRoomy ? Limit.scratchIds : target.length - end);
      done = scratchI32[Scratch.copiedUpTo];
      this.deliver(copied, target, end);
      end += copied;
    }
    this.end = end;
    return done;
  }

  /**
   * Copies the lanes of rows that are `stride` words long, start with a cluster and have a set of lanes at
   * `lanesOffset`. The target must have room. Returns where the ids end.
   */
  copyRows(
    rows: Int32Array,
    length: number,
    stride: number,
    lanesOffset: number,
    target: Float64Array,
    start: number,
  ): number {
    this.end = start;
    for (let row = 0; row < length; ) {
      let count = 0;
      for (; row < length && count < Limit.scratchRuns; row += stride) {
        const low = rows[row + lanesOffset];
        const high = rows[row + lanesOffset + 1];
        if ((low | high) !== 0) this.queue(count++, rows[row], low, high);
      }
      this.copyQueued(count, target, this.end);
    }
    return this.end;
  }

  /** Copies what a kernel left in `Scratch.ids`. */
  deliver(count: number, target: Float64Array, start: number): void {
    const { scratchF64 } = this.arena;
    const blocks = count >> BLOCK_BITS;
    if (blocks > 0) {
      this.views[blocks] ??= scratchF64.subarray(Scratch.ids / 2, Scratch.ids / 2 + (blocks << BLOCK_BITS));
      target.set(this.views[blocks], start);
    }
    for (let index = blocks << BLOCK_BITS; index < count; index++)
      target[start + index] = scratchF64[Scratch.ids / 2 + index];
  }
}
