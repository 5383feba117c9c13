// Orders the entities that compete for a packet: by distance, and by how long they have waited. A budget ranks every
// entity in view for each packet, so these are counting sorts, which are several times faster here than a heap.

import FlatQueue from 'flatqueue';
import { grown } from '../../../storage/base/arrays.js';
import type { View } from '../view.js';

/** Distances are told apart to 1 part in 2^5, down to a 2^20th of the largest. Waits are exact near the longest. */
const MANTISSA_BITS = 5;
const KEY_COUNT = 20 << MANTISSA_BITS;

/** Among the observer's own entities, the followed one counts as having waited this many packets more. */
const FOLLOWED_HEAD_START = 100;

const float = new Float32Array(1);
const floatBits = new Int32Array(float.buffer);
let spareBuckets = new Int32Array(0);
const starts = new Int32Array(KEY_COUNT + 1);

/** Copies `from` into `to`, stably sorted by `keys`. Keys that lie too far below the largest count as equal. */
function sortByKey(from: Int32Array, to: Int32Array, length: number, keys: Int32Array, isDescending: boolean): void {
  if (length > spareBuckets.length) spareBuckets = grown(spareBuckets, length);
  const buckets = spareBuckets;
  let least = 2 ** 30 - 1;
  let largest = 0;
  for (let at = 0; at < length; at++) {
    const key = keys[from[at]];
    buckets[at] = key;
    least = Math.min(least, key);
    largest = Math.max(largest, key);
  }
  const span = Math.max(Math.min(largest - least, KEY_COUNT - 1), 0);
  starts.fill(0, 0, span + 2);
  for (let at = 0; at < length; at++) {
    const below = Math.min((largest - buckets[at]) | 0, span);
    const bucket = isDescending ? below : (span - below) | 0;
    buckets[at] = bucket;
    starts[(bucket + 1) | 0]++;
  }
  for (let bucket = 1, sum = 0; bucket <= span; bucket++) starts[bucket] = sum = (sum + starts[bucket]) | 0;
  for (let at = 0; at < length; at++) to[starts[buckets[at]]++] = from[at];
}

export class Ranking {
  /** The items of the observer's own entities. It returns the one that has waited longest first. */
  readonly own = new FlatQueue<number>();
  /** How many others there are. */
  length = 0;
  /** Their items, once they are sorted. Of those that have waited equally long, the nearest comes first. */
  nearest = new Int32Array(0);
  longestWaiting = new Int32Array(0);
  /** By item. The leading bits of an f32 rise with its value. */
  private distanceKeys = new Int32Array(0);
  private waits = new Int32Array(0);
  private follow = 0;
  private always: ReadonlySet<number> | undefined = undefined;

  /** Empties it, for items below `itemCount`. */
  begin(view: View, itemCount: number): void {
    this.follow = view.follow;
    this.always = view.alwaysSet;
    this.own.clear();
    this.length = 0;
    if (itemCount <= this.waits.length) return;
    this.nearest = grown(this.nearest, itemCount);
    this.longestWaiting = grown(this.longestWaiting, itemCount);
    this.distanceKeys = grown(this.distanceKeys, itemCount);
    this.waits = grown(this.waits, itemCount);
  }

  /** An id of 0 stands for private fields or an urgent change. `wait` is how many packets have left the item out. */
  add(item: number, id: number, wait: number, distance: number): void {
    if (id === 0 || id === this.follow || this.always?.has(id)) {
      this.own.push(item, id !== 0 && id === this.follow ? -wait - FOLLOWED_HEAD_START : -wait);
      return;
    }
    float[0] = distance;
    this.distanceKeys[item] = floatBits[0] >> (23 - MANTISSA_BITS);
    this.waits[item] = wait;
    this.longestWaiting[this.length++] = item;
  }

  sort(): void {
    sortByKey(this.longestWaiting, this.nearest, this.length, this.distanceKeys, false);
    sortByKey(this.nearest, this.longestWaiting, this.length, this.waits, true);
  }
}
