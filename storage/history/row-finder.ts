// Finds the rows of a cluster's entities in `LastBodies`. A hash look-up would miss the cache twice for each. But most
// entities keep their lane from tick to tick, so this remembers the row that each lane had, and only checks its id.

import { grown, NO_WORDS } from '../base/arrays.js';
import { hasWideIds, idAt, idColumn } from '../entities/page.js';
import { Limit } from '../layout/clusters.js';
import { Global } from '../layout/globals.js';
import type { Arena } from '../memory/arena.js';
import { findRow, Last, type LastBodies } from './last-bodies.js';

/** It starts over once it knows twice as many clusters as the world has, and this many more. */
const SPARE_CLUSTERS = 64;

const found = new Int32Array(Limit.lanes);

export class RowFinder {
  private readonly arena: Arena;
  /** Where each cluster's lanes start in `guesses`. */
  private readonly starts = new Map<number, number>();
  private guesses = NO_WORDS;

  constructor(arena: Arena) {
    this.arena = arena;
  }

  /** Where each listed lane's row starts, or -1, until the next call. In this short loop the cache misses overlap. */
  find(last: LastBodies, cluster: number, lanes: Int32Array, count: number): Int32Array {
    const start = this.starts.get(cluster) ?? this.add(cluster);
    const { arena, guesses } = this;
    const { rows } = last;
    const end = last.count * last.stride;
    const { i32 } = arena;
    const ids = idColumn(i32, cluster);
    const isWide = hasWideIds(i32, cluster);
    for (let index = 0; index < count; index++) {
      const lane = lanes[index];
      const id = isWide ? idAt(arena, cluster, lane) : i32[(ids + lane) | 0] >>> 0;
      let row = guesses[(start + lane) | 0];
      if (row < 0 || row >= end || rows[(row + Last.id) | 0] !== id) row = guesses[start + lane] = findRow(last, id);
      found[index] = row;
    }
    return found;
  }

  private add(cluster: number): number {
    const { starts } = this;
    if (starts.size > this.arena.i32[Global.clusterCount] * 2 + SPARE_CLUSTERS) starts.clear();
    const start = starts.size * Limit.lanes;
    if (start === this.guesses.length) this.guesses = grown(this.guesses, Limit.lanes);
    starts.set(cluster, start);
    return start;
  }
}
