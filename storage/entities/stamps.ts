// When each entity arrived in its lane, and when it last changed.
//
// The newest stamp lives in the header, with the lanes that carry it, and reaches the page only when a newer one
// displaces it. So a reader that keeps up reads no stamp column, and a writer that rewrites every lane writes none.

import { Cluster, Recent } from '../layout/clusters.js';
import { Global } from '../layout/globals.js';
import { Scratch } from '../layout/scratch.js';
import type { Arena } from '../memory/arena.js';
import type { Pager } from '../pager.js';
import type { Archetype } from '../schema/archetype.js';
import { type Clock, REBASE_BY } from './clock.js';
import { hasLane, highBit, lowBit } from '../layout/lanes.js';
import { forEachLane, wordColumn } from './page.js';

export class Stamps {
  /** The answer of `findAfter`. */
  low = 0;
  high = 0;
  pager: Pager | undefined = undefined;
  private readonly arena: Arena;
  private readonly clock: Clock;
  private readonly headerOffset: number;
  private readonly laneOffset: number;

  constructor(arena: Arena, clock: Clock, headerOffset: number, laneOffset: number) {
    this.arena = arena;
    this.clock = clock;
    this.headerOffset = headerOffset;
    this.laneOffset = laneOffset;
  }

  /** Stamps lanes with the present. */
  mark(cluster: number, low: number, high: number): void {
    const { i32 } = this.arena;
    const recent = cluster + this.headerOffset;
    if (i32[recent + Recent.latestAt] !== this.clock.stamp) this.displace(cluster, low, high);
    i32[recent + Recent.lanesLow] |= low;
    i32[recent + Recent.lanesHigh] |= high;
  }

  markLane(cluster: number, lane: number): void {
    this.mark(cluster, lowBit(lane), highBit(lane));
  }

  /** Gives an entity's new lane the stamp of its old one. */
  carry(from: number, fromLane: number, to: number, toLane: number): void {
    const { i32 } = this.arena;
    const source = from + this.headerOffset;
    const stamp = hasLane(i32[source + Recent.lanesLow], i32[source + Recent.lanesHigh], fromLane)
      ? i32[source + Recent.latestAt]
      : i32[wordColumn(i32, from, this.laneOffset) + fromLane];
    if (stamp === this.clock.stamp) {
      this.markLane(to, toLane);
      return;
    }
    const recent = to + this.headerOffset;
    i32[wordColumn(i32, to, this.laneOffset) + toLane] = stamp;
    i32[recent + Recent.lanesLow] &= ~lowBit(toLane);
    i32[recent + Recent.lanesHigh] &= ~highBit(toLane);
    i32[recent + Recent.olderAt] = Math.max(i32[recent + Recent.olderAt], stamp);
  }

  /** Whether any lane is stamped later than `stamp`. If so, `low` and `high` hold them, with any vacant lanes. */
  findAfter(cluster: number, stamp: number): boolean {
    const { i32 } = this.arena;
    const recent = cluster + this.headerOffset;
    const keep = i32[recent + Recent.latestAt] > stamp ? -1 : 0;
    this.low = i32[recent + Recent.lanesLow] & keep;
    this.high = i32[recent + Recent.lanesHigh] & keep;
    if (i32[recent + Recent.olderAt] > stamp) this.addOlder(cluster, stamp);
    return (this.low | this.high) !== 0;
  }

  private addOlder(cluster: number, stamp: number): void {
    const { i32, kernels, scratchI32 } = this.arena;
    const recent = cluster + this.headerOffset;
    kernels.lanesAfter(cluster, this.laneOffset, stamp);
    this.low |= scratchI32[Scratch.lanes] & ~i32[recent + Recent.lanesLow];
    this.high |= scratchI32[Scratch.lanes + 1] & ~i32[recent + Recent.lanesHigh];
  }

  /** Records that some lane of the cluster has been written. */
  touch(cluster: number): void {
    this.arena.f64[Global.writtenAt / 2] = this.clock.now;
    this.pager?.touch(cluster);
  }

  private displace(cluster: number, low: number, high: number): void {
    this.arena.kernels.displaceStamp(cluster, this.headerOffset, this.laneOffset, low, high, this.clock.stamp);
    this.touch(cluster);
  }
}

/** Lowers every stamp of a cluster, as the clock asks before they overflow. */
export function rebaseStamps(i32: Int32Array, table: Archetype, cluster: number): void {
  const lower = (address: number): void => {
    i32[address] = Math.max(i32[address] - REBASE_BY, 0);
  };
  for (const recent of [cluster + Cluster.arrivals, cluster + Cluster.changes]) {
    lower(recent + Recent.latestAt);
    lower(recent + Recent.olderAt);
  }
  for (const offset of table.allStampOffsets) {
    forEachLane(i32, cluster, (lane) => lower(wordColumn(i32, cluster, offset) + lane));
  }
}
