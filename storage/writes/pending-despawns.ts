// Despawns that wait, so that their headers can be fetched together. The rules are those of pending-moves.ts, except
// that a despawn needs no memory.

import { outOfLine } from '../base/out-of-line.js';
import type { DeferredWrites } from '../entities/clock.js';
import { IN_HAND } from '../entities/directory.js';
import { clusterAt, highBit, laneAt, lowBit } from '../layout/lanes.js';
import { Cluster } from '../layout/clusters.js';
import { Scratch } from '../layout/scratch.js';
import type { Store } from '../store.js';
import { wear } from './edits.js';
import { MAX_WAITING } from './headroom.js';
import { vacate } from './migration.js';
import { freeBlobs } from './row-blobs.js';

export class PendingDespawns implements DeferredWrites {
  private readonly store: Store;
  private readonly ids = new Float64Array(MAX_WAITING);
  private readonly locations = new Int32Array(MAX_WAITING);
  private count = 0;
  /** How many may wait: none, once they have been settled. */
  private capacity = 0;

  constructor(store: Store) {
    this.store = store;
  }

  /** False if there is no such entity. */
  despawn(id: number): boolean {
    const { store } = this;
    const entry = store.directory.entryOf(id);
    const { i32 } = store.arena;
    const location = i32[entry];
    const { count } = this;
    if (location === 0 || location === IN_HAND || count >= this.capacity) return this.begin(id);
    this.ids[count] = id;
    this.locations[count] = location;
    this.count = count + 1;
    i32[entry] = IN_HAND;
    return true;
  }

  writeAll(): void {
    const { store, count, ids, locations } = this;
    const { i32, scratchI32 } = store.arena;
    this.count = this.capacity = 0;
    let touched = 0;
    for (let index = 0; index < count; index++) {
      touched ^= i32[clusterAt(locations[index]) + Cluster.table] ^ i32[clusterAt(locations[index]) + Cluster.wear];
    }
    scratchI32[Scratch.touched] = touched;
    for (let index = 0; index < count; index++) remove(store, ids[index], locations[index]);
  }

  /** The first despawn in a row is made at once. */
  private readonly begin = outOfLine((id: number): boolean => {
    const { store } = this;
    store.trim();
    store.beginWrite();
    const location = store.directory.find(id);
    if (location === 0) return false;
    remove(store, id, location);
    if (store.pager === undefined) {
      this.capacity = MAX_WAITING;
      store.clock.deferredWrites = this;
    }
    return true;
  });
}

function remove(store: Store, id: number, location: number): void {
  const cluster = clusterAt(location);
  const lane = laneAt(location);
  const table = store.tableOf(cluster);
  if (table.blobs.length > 0) freeBlobs(store, table, cluster, lane);
  store.directory.remove(id);
  store.pager?.despawned(table, id);
  store.countEntities(table, -1);
  wear(store, cluster);
  vacate(store, table, cluster, lowBit(lane), highBit(lane));
}
