// Numbers the partitions that the rows of a bulk load fall in, in order of appearance, and counts their rows.

import { grown } from '../../base/arrays.js';
import { hashKey } from '../../memory/key-map.js';

export const enum Group {
  key = 0,
  flags = 3,
  /** A count of arrivals at first, and then where they end. */
  end = 4,
  /** The level of the cell that its rows are filed in. */
  level = 5,
  words = 6,
}

/** With this many, a lookup seldom has to try a second bucket. */
const BUCKETS_A_GROUP = 4;

export class Groups {
  words = new Int32Array(64 * Group.words);
  private length = 0;
  /** Open addressing over the groups' offsets plus one. */
  private buckets = new Int32Array(64 * BUCKETS_A_GROUP);

  /** Counts one more row in a partition's group, and returns the group's offset. */
  add(x: number, y: number, z: number, flags: number): number {
    const { words, buckets } = this;
    const group = (buckets[this.firstBucket(x, y, z ^ flags)] - 1) | 0;
    if (group < 0 || !hasKey(words, group, x, y, z, flags)) return this.addByProbing(x, y, z, flags);
    words[(group + Group.end) | 0]++;
    return group;
  }

  /** The groups' offsets in Z order, so that those of any one square come together. Oversized ones come last. */
  inZOrder(): number[] {
    const { words } = this;
    const order: number[] = [];
    for (let group = 0; group < this.length; group += Group.words) order.push(group);
    return order.sort((a, b) => {
      const differsInX = Math.clz32(words[a + Group.key] ^ words[b + Group.key]);
      const axis = differsInX < Math.clz32(words[a + Group.key + 1] ^ words[b + Group.key + 1]) ? 0 : 1;
      return (
        words[a + Group.flags] - words[b + Group.flags] || words[a + Group.key + axis] - words[b + Group.key + axis]
      );
    });
  }

  private firstBucket(x: number, y: number, layer: number): number {
    return (hashKey(x, y, layer) >>> (Math.clz32(this.buckets.length) + 1)) | 0;
  }

  /** The group's bucket, or the empty one where it belongs. */
  private probe(x: number, y: number, z: number, flags: number): number {
    const { words, buckets } = this;
    let index = this.firstBucket(x, y, z ^ flags);
    while (buckets[index] !== 0 && !hasKey(words, buckets[index] - 1, x, y, z, flags))
      index = (index + 1) & (buckets.length - 1);
    return index;
  }

  private addByProbing(x: number, y: number, z: number, flags: number): number {
    if (this.length === this.words.length) this.grow();
    const { words, buckets } = this;
    const index = this.probe(x, y, z, flags);
    if (buckets[index] === 0) {
      const group = this.length;
      words[group + Group.key] = x;
      words[group + Group.key + 1] = y;
      words[group + Group.key + 2] = z;
      words[group + Group.flags] = flags;
      buckets[index] = group + 1;
      this.length += Group.words;
    }
    words[buckets[index] - 1 + Group.end]++;
    return buckets[index] - 1;
  }

  private grow(): void {
    const words = grown(this.words, 0);
    this.words = words;
    this.buckets = new Int32Array((words.length / Group.words) * BUCKETS_A_GROUP);
    for (let group = 0; group < this.length; group += Group.words) {
      const key = group + Group.key;
      this.buckets[this.probe(words[key], words[key + 1], words[key + 2], words[group + Group.flags])] = group + 1;
    }
  }
}

function hasKey(words: Int32Array, group: number, x: number, y: number, z: number, flags: number): boolean {
  const key = (group + Group.key) | 0;
  const inPlane = (words[key] ^ x) | (words[(key + 1) | 0] ^ y);
  return (inPlane | (words[(key + 2) | 0] ^ z) | (words[(group + Group.flags) | 0] ^ flags)) === 0;
}
