// Clusters that wait for upkeep, oldest first. The links lie in the headers, so joining it cannot fail.

import { Cluster, Flag } from '../layout/clusters.js';
import { Global } from '../layout/globals.js';
import type { Arena } from '../memory/arena.js';

export class RepairQueue {
  private readonly arena: Arena;

  constructor(arena: Arena) {
    this.arena = arena;
  }

  get length(): number {
    return this.arena.i32[Global.queueLength];
  }

  add(cluster: number): void {
    const { i32 } = this.arena;
    if (i32[cluster + Cluster.flags] & Flag.queued) return;
    i32[cluster + Cluster.flags] |= Flag.queued;
    i32[i32[Global.queueLength]++ === 0 ? Global.queueHead : i32[Global.queueTail] + Cluster.nextQueued] = cluster;
    i32[Global.queueTail] = cluster;
  }

  /** The cluster may have been emptied or reused since it joined. */
  take(): number {
    const { i32 } = this.arena;
    const cluster = i32[Global.queueHead];
    i32[Global.queueHead] = i32[cluster + Cluster.nextQueued];
    i32[Global.queueLength]--;
    i32[cluster + Cluster.flags] &= ~Flag.queued;
    return cluster;
  }

  /** Adds to the next tick's budget, in entities. */
  earn(work: number): void {
    this.arena.f64[Global.earnedRepair / 2] += work;
  }
}
