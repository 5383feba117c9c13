// When each entity arrived in its lane, and when it last changed.
//
// The cluster's header holds the newest stamp and a mask of the lanes that have it. It is copied to the page's stamp
// column only when a newer stamp replaces it. So a reader that polls every tick never reads that column, and a write to
// every lane never writes it.

import { Cluster, Lane, Recent } from '../layout/clusters.js';
import { hasLane, highBit, lowBit } from '../layout/lanes.js';
import { Scratch } from '../layout/scratch.js';
import type { Arena } from '../memory/arena.js';
import { type Clock, REBASE_BY } from './clock.js';
import type { Commits } from './commits.js';
import { forEachLane, wordColumn } from './page.js';

export const STAMP_COLUMNS = [Lane.arrivedAt, Lane.changedAt, Lane.bornAt] as const;

export class Stamps {
  /** The answer of `findAfter`. */
  low = 0;
  high = 0;
  private readonly commits: Commits;
  private readonly arena: Arena;
  private readonly clock: Clock;
  private readonly headerOffset: number;
  private readonly laneOffset: number;

  constructor(arena: Arena, clock: Clock, commits: Commits, headerOffset: number, laneOffset: number) {
    this.arena = arena;
    this.clock = clock;
    this.commits = commits;
    this.headerOffset = headerOffset;
    this.laneOffset = laneOffset;
  }

  /** Stamps lanes with the present. */
  mark(cluster: number, low: number, high: number): void {
    this.arena.kernels.stampLanes(cluster, this.headerOffset, this.laneOffset, low, high, this.clock.stamp);
    this.commits.clusterWritten(cluster);
  }

  markLane(cluster: number, lane: number): void {
    this.mark(cluster, lowBit(lane), highBit(lane));
  }

  read(cluster: number, lane: number): number {
    const { i32 } = this.arena;
    const recent = cluster + this.headerOffset;
    const isRecent = hasLane(i32[recent + Recent.lanesLow], i32[recent + Recent.lanesHigh], lane);
    return i32[isRecent ? recent + Recent.latestAt : wordColumn(i32, cluster, this.laneOffset) + lane];
  }

  /** Like `findAfter`, it seldom reads more than the header. */
  isAfter(cluster: number, lane: number, stamp: number): boolean {
    const { i32 } = this.arena;
    const recent = cluster + this.headerOffset;
    if (hasLane(i32[recent + Recent.lanesLow], i32[recent + Recent.lanesHigh], lane))
      return i32[recent + Recent.latestAt] > stamp;
    return i32[recent + Recent.olderAt] > stamp && this.read(cluster, lane) > stamp;
  }

  /** Gives a lane a stamp that it had before. */
  backdate(cluster: number, lane: number, stamp: number): void {
    if (this.read(cluster, lane) === stamp) return;
    const { i32 } = this.arena;
    const recent = cluster + this.headerOffset;
    i32[wordColumn(i32, cluster, this.laneOffset) + lane] = stamp;
    i32[recent + Recent.lanesLow] &= ~lowBit(lane);
    i32[recent + Recent.lanesHigh] &= ~highBit(lane);
    i32[recent + Recent.olderAt] = Math.max(i32[recent + Recent.olderAt], stamp);
  }

  /** Whether any lane is stamped later than `stamp`. If so, `low` and `high` hold them, with any vacant lanes. */
  findAfter(cluster: number, stamp: number): boolean {
    const { kernels, scratchI32 } = this.arena;
    kernels.findStampedAfter(cluster, this.headerOffset, this.laneOffset, stamp);
    this.low = scratchI32[Scratch.lanes];
    this.high = scratchI32[Scratch.lanes + 1];
    return (this.low | this.high) !== 0;
  }
}

/**
 * Of the low or the high 32 lanes, those that are sure to have the id that they had at `stamp`, even if they are vacant now.
 * It reads only the header.
 */
export function lanesNotFilledAfter(i32: Int32Array, cluster: number, half: number, stamp: number): number {
  const recent = (cluster + Cluster.arrivals) | 0;
  if (i32[(recent + Recent.olderAt) | 0] > stamp) return 0;
  const isRecent = (stamp - i32[(recent + Recent.latestAt) | 0]) >> 31;
  return ~(i32[(recent + Recent.lanesLow + half) | 0] & isRecent);
}

/** No lane of the cluster was filled or changed later than this. It reads only the header. */
export function newestStampOf(i32: Int32Array, cluster: number): number {
  const [arrivals, changes] = [cluster + Cluster.arrivals, cluster + Cluster.changes];
  const latest = Math.max(i32[arrivals + Recent.latestAt], i32[changes + Recent.latestAt]);
  return Math.max(latest, i32[arrivals + Recent.olderAt], i32[changes + Recent.olderAt]);
}

/** Lowers every stamp of a cluster, as the clock asks before they overflow. */
export function rebaseStamps(i32: Int32Array, cluster: number): void {
  const lower = (address: number): void => {
    i32[address] = Math.max(i32[address] - REBASE_BY, 0);
  };
  for (const recent of [cluster + Cluster.arrivals, cluster + Cluster.changes]) {
    lower(recent + Recent.latestAt);
    lower(recent + Recent.olderAt);
  }
  for (const offset of STAMP_COLUMNS) {
    forEachLane(i32, cluster, (lane) => lower(wordColumn(i32, cluster, offset) + lane));
  }
}
