// Parking moves an entity, with its body unchanged, to a hidden parking space. Each space has one, tied to it only by
// name, so parked entities outlive a space that is dropped.

import { fail } from '../base/errors.js';
import { readBody } from '../entities/page.js';
import { History } from '../history/history.js';
import { clusterAt, laneAt } from '../layout/lanes.js';
import { PARKING_PREFIX, type Space } from '../space/space.js';
import type { Store } from '../store.js';
import { moveToSpace } from './edits.js';
import { declareSpace, dropSpace } from './space-changes.js';
import { logMove } from './undo.js';

/** False if it was parked already. */
export function park(store: Store, id: number): boolean {
  const space = beginParking(store, id, 'park');
  if (space.parkedFrom !== undefined) return false;
  parkIn(store, id, space.name);
  return true;
}

/** Parks an entity that has a place as if it came from the space of that name, which need not exist. */
export function parkIn(store: Store, id: number, spaceName: string): void {
  store.beginWrite();
  transfer(store, id, declareSpace(store, PARKING_PREFIX + spaceName));
  // No client or history sees a parked entity, so the record of its last teleport would only take memory.
  store.jumps.forget(id);
}

/** False if it was not parked. */
export function unpark(store: Store, id: number): boolean {
  const { parkedFrom } = beginParking(store, id, 'unpark');
  if (parkedFrom === undefined) return false;
  const space =
    store.spaces.named(parkedFrom) ??
    fail(
      'NO_SUCH_SPACE',
      `entity ${id} was parked in space '${parkedFrom}', which has been dropped; teleport it to another`,
    );
  store.jumps.reserve();
  transfer(store, id, space);
  // It may have been moved while it was parked, so its return counts as a teleport.
  store.jumps.note(id, store.clock.now);
  return true;
}

/** Drops the empty parking spaces of dropped spaces, so that short-lived instances leave nothing behind. */
export function dropUnusedParking(store: Store): void {
  const { spaces } = store;
  for (const space of spaces.others.values()) {
    const { parkedFrom } = space;
    if (parkedFrom !== undefined && spaces.sizeOf(space) === 0 && spaces.named(parkedFrom) === undefined)
      dropSpace(store, space);
  }
}

/** Returns the space that the entity is in. */
function beginParking(store: Store, id: number, call: string): Space {
  store.checkOwned(id);
  store.trim();
  store.beginWrite();
  const cluster = clusterAt(store.directory.require(id));
  store.tableOf(cluster).checkHasPlace(call);
  return store.spaces.of(cluster);
}

function transfer(store: Store, id: number, to: Space): void {
  const location = store.directory.require(id);
  const cluster = clusterAt(location);
  const table = store.tableOf(cluster);
  const from = store.spaces.of(cluster);
  if (store.undoLog !== undefined) logMove(store, store.undoLog, location);
  readBody(store.arena, table, cluster, laneAt(location), store.arena.body);
  moveToSpace(store, location, to);
  History.of(store).teleported(table, id, from.id);
}
