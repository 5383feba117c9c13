// Brings the lanes of a walk's open cluster up to date with the writes since its aim.

import { Cluster } from '../../storage/layout/clusters.js';
import { clusterAt, highBit, laneAt, lowBit } from '../../storage/layout/lanes.js';
import { Scratch } from '../../storage/layout/scratch.js';
import type { Walk } from './walk.js';

/** Drops the open lanes that no longer match, or that `except` named. They must have passed the narrowphase before. */
export function review(walk: Walk): void {
  if (!walk.isFresh) {
    dropReplaced(walk);
    retestChanged(walk);
  }
  dropExcepted(walk);
}

/** Drops the open lanes that were vacated or filled since the cursor was aimed. */
export function dropReplaced(walk: Walk): void {
  const { arena, arrivals, clock } = walk.store;
  arrivals.findAfter(walk.cluster, clock.stampOf(walk.aimedAt));
  walk.low &= arena.i32[walk.cluster + Cluster.occupancyLow] & ~arrivals.low;
  walk.high &= arena.i32[walk.cluster + Cluster.occupancyHigh] & ~arrivals.high;
}

export function retestChanged(walk: Walk): void {
  const { changes, clock } = walk.store;
  if ((walk.low | walk.high) === 0 || !changes.findAfter(walk.cluster, clock.stampOf(walk.aimedAt))) return;
  retest(walk, walk.low & changes.low, walk.high & changes.high, 0);
}

/** Drops those of some open lanes that do not match. */
export function retest(walk: Walk, low: number, high: number, contained: number): void {
  if ((low | high) === 0) return;
  const { scratchI32 } = walk.store.arena;
  walk.match(low, high, contained);
  walk.low &= ~low | scratchI32[Scratch.lanes];
  walk.high &= ~high | scratchI32[Scratch.lanes + 1];
}

export function dropExcepted(walk: Walk): void {
  const { excepted } = walk;
  for (let index = 0; index < excepted.length && (walk.low | walk.high) !== 0; index++) {
    const location = walk.store.directory.find(excepted[index]);
    if (location === 0 || clusterAt(location) !== walk.cluster) continue;
    walk.low &= ~lowBit(laneAt(location));
    walk.high &= ~highBit(laneAt(location));
  }
}
