// Moves many entities as one write: all of them, or none. Where an id is listed twice, its last position counts.

import { isList, show } from './checks.js';
import { claimIfAway, commitBody, stageMove } from './edits.js';
import { fail } from './errors.js';
import { checkPoint } from './geometry.js';
import { clusterAt, laneAt } from './lanes.js';
import { releaseClaim } from './migration.js';
import { readBody } from './page.js';
import type { Store } from './store.js';

type Numbers = ArrayLike<number>;

/** Stands in the directory for an entity whose last row has been checked. No cluster lies at address 0. */
const SEEN = 1;

function checkList(name: string, list: Numbers, ids: Numbers): void {
  if (!isList(list)) fail('INVALID_VALUE', `moveMany: ${name} must be an array, got ${show(list)}`);
  if (list.length !== ids.length) fail('INVALID_VALUE', `moveMany: ${ids.length} ids but ${list.length} ${name}`);
}

export function moveMany(store: Store, ids: Numbers, xs: Numbers, ys: Numbers, zs: Numbers | undefined): void {
  store.trim();
  store.beginWrite();
  checkList('ids', ids, ids);
  checkList('xs', xs, ids);
  checkList('ys', ys, ids);
  if (zs !== undefined) checkList('zs', zs, ids);
  const { arena, directory } = store;
  const stage = (row: number, location: number): void => {
    const table = store.tableOf(clusterAt(location));
    readBody(arena, table, clusterAt(location), laneAt(location), arena.body);
    stageMove(store, table, xs[row], ys[row], zs === undefined ? undefined : (zs[row] ?? Number.NaN));
  };
  const release = (claim: number): void => {
    if (claim !== 0) releaseClaim(store, store.tableOf(clusterAt(claim)), claim);
  };

  // First check each row and claim a lane for each that leaves its cluster. Going backwards, a row whose entity was
  // already seen is overruled.
  const locations = new Int32Array(ids.length);
  const claims = new Int32Array(ids.length);
  let row = ids.length - 1;
  try {
    for (; row >= 0; row--) {
      const location = directory.require(ids[row]);
      if (location === SEEN) {
        checkPoint('moveMany', xs[row], ys[row], zs?.[row]);
        continue;
      }
      stage(row, location);
      claims[row] = claimIfAway(store, store.tableOf(clusterAt(location)), location);
      locations[row] = location;
      directory.set(ids[row], SEEN);
    }
  } catch (error) {
    claims.forEach(release);
    throw error;
  } finally {
    while (++row < ids.length) if (locations[row] !== 0) directory.set(ids[row], locations[row]);
  }

  for (row = 0; row < ids.length; row++) {
    if (locations[row] === 0) continue;
    stage(row, locations[row]);
    commitBody(store, store.tableOf(clusterAt(locations[row])), locations[row], claims[row]);
  }
}
