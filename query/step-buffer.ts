// The ids of the open cluster's matching lanes, copied out so that `moveNext` is an index and a comparison.
// The walk's lanes fall behind meanwhile, until the next drain or write.

import type { Arena } from '../storage/arena.js';
import { lowestBit } from '../storage/lanes.js';
import { Lane, Limit } from '../storage/layout.js';
import { doubleColumn } from '../storage/page.js';
import { copyLanes } from './id-list.js';

export class StepBuffer {
  readonly ids = new Float64Array(Limit.lanes).fill(Number.NaN);
  /** The present id. */
  index = 0;
  /** The last id that may be taken. */
  last = 0;
  /** The lanes after the one of `ids[laneIndex]`, which is `lane`. */
  low = 0;
  high = 0;
  private laneIndex = 0;
  private lane = 0;

  /** Starts on the first of some lanes. */
  fill({ i32, f64 }: Arena, cluster: number, low: number, high: number): void {
    this.last = copyLanes(f64, doubleColumn(i32, cluster, Lane.id), low, high, this.ids, 0) - 1;
    this.index = 0;
    this.laneIndex = -1;
    this.low = low;
    this.high = high;
  }

  /** The lane of the present id. It also drops that lane, and those before it, from `low` and `high`. */
  catchUp(): number {
    for (; this.laneIndex < this.index; this.laneIndex++) {
      const { low, high } = this;
      this.lane = low !== 0 ? lowestBit(low) : 32 + lowestBit(high);
      if (low !== 0) this.low = low & ((low - 1) | 0);
      else this.high = high & ((high - 1) | 0);
    }
    return this.lane;
  }
}
