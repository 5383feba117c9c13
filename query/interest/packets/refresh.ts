// Brings the tracks of some lanes of one cluster up to date. Each function takes a set of lanes, as two words.

import { idAt } from '../../../storage/entities/page.js';
import { Limit } from '../../../storage/layout/clusters.js';
import { laneEnd, nextLane } from '../../../storage/layout/lanes.js';
import type { Store } from '../../../storage/store.js';
import { Copy, Desk } from './layout.js';
import type { Tracks } from './tracks.js';

/** A cluster and its shadow. */
export interface Shadowed {
  readonly tracks: Tracks;
  readonly cluster: number;
  readonly shadow: number;
}

/**
 * For lanes that may hold other entities than before: gives each the copy of its entity, if that has a track. It updates
 * those that have teleported or have another string, since the kernel knows of neither. True if any has a track.
 */
export function matchLanes(
  { arena }: Store,
  { tracks, cluster, shadow }: Shadowed,
  low: number,
  high: number,
): boolean {
  const { copies, memory, byId, whereabouts, hasBlobs } = tracks;
  const mayJump = !whereabouts.isUnused;
  let hasTracks = false;
  for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
    const copy = shadow + lane * copies.words;
    const id = idAt(arena, cluster, lane);
    let track = memory.i32[copy + Copy.track];
    if (track === 0 || tracks.idOf(track) !== id) {
      copies.moveOut(copy);
      track = byId.get(id);
      if (track === 0) continue;
      copies.moveIn(track, copy);
    }
    hasTracks = true;
    const hasJumped = mayJump && !whereabouts.isCurrent(track, cluster, lane);
    if (hasJumped || (hasBlobs && !tracks.hasSameBlobs(track, cluster, lane))) tracks.update(track, cluster, lane);
  }
  return hasTracks;
}

/** If they have `onlyMoved`, it reads only their coordinates. */
export function updateLanes(
  { arena, clock }: Store,
  { tracks, cluster, shadow }: Shadowed,
  low: number,
  high: number,
  onlyMoved: boolean,
): void {
  const { plan, table } = tracks;
  const columnCount = onlyMoved ? table.coordinateCount : table.columns.length;
  const { i32, kernels } = tracks.memory;
  plan.bringColumns(arena, cluster, columnCount, nextLane(low, high, 0), laneEnd(low, high));
  kernels.refresh(plan.address, shadow, low, high, columnCount, clock.stamp);
  const restLow = i32[Desk.lanes];
  const restHigh = i32[Desk.lanes + 1];
  for (let lane = nextLane(restLow, restHigh, 0); lane < Limit.lanes; lane = nextLane(restLow, restHigh, lane + 1)) {
    tracks.update(i32[shadow + lane * plan.copyWords + Copy.track], cluster, lane);
  }
}
