// A poll works on 32 lanes at a time, since that is as many as a JavaScript integer holds. A half row is named by where
// its row starts, plus 1 for the upper lanes. Adding the offset of a set of lanes then gives that half's word.

import { grown, NO_WORDS } from '../../storage/base/arrays.js';
import { ScanRow } from '../../storage/layout/clusters.js';

export function rowOfHalf(half: number): number {
  return half & ~1;
}

export function firstLaneOfHalf(half: number): number {
  return (half & 1) << 5;
}

export class HalfRows {
  halves = NO_WORDS;
  length = 0;

  /** Empties it, and makes room for all the halves of this many words of rows. */
  reset(rowWords: number): Int32Array {
    const most = ((2 * rowWords) / ScanRow.words) | 0;
    if (most > this.halves.length) this.halves = grown(this.halves, most);
    this.length = 0;
    return this.halves;
  }

  /** How many rows its halves belong to. They must be in order. */
  countRows(): number {
    const { halves, length } = this;
    let count = length;
    for (let at = 1; at < length; at++) if (halves[at - 1] === rowOfHalf(halves[at])) count--;
    return count;
  }
}
