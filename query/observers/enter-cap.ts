import { clusterAt, highBit, laneAt, lowBit, nextLane } from '../../storage/lanes.js';
import { Limit } from '../../storage/layout.js';
import { idAt } from '../../storage/page.js';
import type { Store } from '../../storage/store.js';
import { Core, surfaceDistance } from '../core.js';
import { Ranking } from '../search/ranking.js';
import { type Delta, DeltaRow } from './delta.js';
import type { View } from './view.js';

const center = new Core();
const body = new Core();
const ranking = new Ranking();

/** Lets only the nearest `maxEnters` enter. True if that held any back. */
export function capEnters(store: Store, view: View, delta: Delta): boolean {
  const { arena } = store;
  const { rows } = delta;
  center.setBall(view.x, view.y, view.z, 0, view.is3D);
  ranking.start(view.maxEnters, Infinity);
  for (let row = 0; row < delta.length; row += DeltaRow.words) {
    const cluster = rows[row + DeltaRow.cluster];
    const low = rows[row + DeltaRow.entered];
    const high = rows[row + DeltaRow.entered + 1];
    ranking.reserve(Limit.lanes);
    for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
      body.read(arena, store.tableOf(cluster), cluster, lane);
      ranking.push(idAt(arena, cluster, lane), surfaceDistance(center, body));
    }
  }
  if (ranking.length <= view.maxEnters) return false;

  ranking.finish();
  const rowOf = new Map<number, number>();
  for (let row = 0; row < delta.length; row += DeltaRow.words) {
    rowOf.set(rows[row + DeltaRow.cluster], row);
    for (let half = 0; half < 2; half++) {
      rows[row + DeltaRow.visible + half] &= ~rows[row + DeltaRow.entered + half];
      rows[row + DeltaRow.entered + half] = 0;
    }
  }
  for (let index = 0; index < ranking.length; index++) {
    const location = store.directory.find(ranking.idAt(index));
    const row = rowOf.get(clusterAt(location)) as number;
    for (const field of [DeltaRow.visible, DeltaRow.entered]) {
      rows[row + field] |= lowBit(laneAt(location));
      rows[row + field + 1] |= highBit(laneAt(location));
    }
  }
  return true;
}
