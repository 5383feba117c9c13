// Applies `maxEnters` to a delta: turns its entered lanes into ids and distances, and clears those that must wait.

import { idAt } from '../../storage/entities/page.js';
import { Limit, ScanRow } from '../../storage/layout/clusters.js';
import { countLanes, highBit, lowBit, nextLane } from '../../storage/layout/lanes.js';
import type { Store } from '../../storage/store.js';
import { RoundedBox } from '../shapes/rounded-box.js';
import type { Delta } from './delta.js';
import { type Backlog, capEnters } from './enter-cap.js';
import { distanceFromEyes } from './eye-distance.js';
import type { View } from './view.js';

const body = new RoundedBox();

/** Returns the view's new backlog, or undefined if nothing was held back. */
export function capDelta(store: Store, view: View, delta: Delta): Backlog | undefined {
  if (countEntered(delta) <= view.maxEnters) return undefined;
  const { arena } = store;
  const { rows } = delta;

  const distances = new Map<number, number>();
  forEachEntered(delta, (cluster, lane) => {
    body.read(arena, store.tableOf(cluster), cluster, lane);
    const distance = distanceFromEyes(view, body, 1, store.spaces.of(cluster));
    // A box with an infinite side has no centre to measure from.
    distances.set(idAt(arena, cluster, lane), Number.isFinite(distance) ? distance : 0);
  });
  const pinned = [view.follow, ...(view.always ?? [])];
  const left = delta.left.ids.subarray(0, delta.left.length);
  const backlog = capEnters(view.maxEnters, { distances, pinned, left }, delta.backlogBefore);
  if (backlog === undefined) return undefined;

  const heldBack = new Set(backlog.queue);
  forEachEntered(delta, (cluster, lane, row) => {
    if (!heldBack.has(idAt(arena, cluster, lane))) return;
    for (const field of [ScanRow.visible, ScanRow.entered]) {
      rows[row + field] &= ~lowBit(lane);
      rows[row + field + 1] &= ~highBit(lane);
    }
  });
  return backlog;
}

/** The ids that the cap held back at this poll or the one before, and has not let in. */
export function findHeldBack(view: View, { backlogBefore }: Delta): Set<number> {
  const ids = new Set(backlogBefore?.queue);
  if (ids.size > 0) for (const id of view.listIds()) ids.delete(id);
  for (const id of view.backlog?.queue ?? []) ids.add(id);
  return ids;
}

function countEntered({ rows, length }: Delta): number {
  let count = 0;
  for (let row = 0; row < length; row += ScanRow.words)
    count += countLanes(rows[row + ScanRow.entered], rows[row + ScanRow.entered + 1]);
  return count;
}

function forEachEntered({ rows, length }: Delta, visit: (cluster: number, lane: number, row: number) => void): void {
  for (let row = 0; row < length; row += ScanRow.words) {
    const low = rows[row + ScanRow.entered];
    const high = rows[row + ScanRow.entered + 1];
    for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1))
      visit(rows[row + ScanRow.cluster], lane, row);
  }
}
