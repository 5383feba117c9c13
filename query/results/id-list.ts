// Ids in a reusable buffer.

import { grown } from '../../storage/base/arrays.js';
import { copyLaneIds } from '../../storage/entities/page.js';
import { Limit } from '../../storage/layout/clusters.js';
import type { Arena } from '../../storage/memory/arena.js';
import { sortByKey } from './sort.js';

/** Allocating a typed array is slow, so every list starts with this shared one. */
export const NO_IDS = new Float64Array(0);

export class IdList {
  ids = NO_IDS;
  length = 0;

  push(id: number): void {
    if (this.length === this.ids.length) this.ids = grown(this.ids, Limit.lanes);
    this.ids[this.length++] = id;
  }

  pushLanes(arena: Arena, cluster: number, low: number, high: number): void {
    this.reserve(this.length + Limit.lanes);
    this.length = copyLaneIds(arena, cluster, low, high, this.ids, this.length);
  }

  reserve(length: number): void {
    if (length > this.ids.length) this.ids = grown(this.ids, length);
  }

  sort(): void {
    sortByKey(this.ids, undefined, this.length);
  }
}

/** Several times faster than `Array.from`. */
export function toArray(ids: Float64Array, length = ids.length): number[] {
  const array: number[] = new Array(length);
  for (let index = 0; index < length; index++) array[index] = ids[index];
  return array;
}
