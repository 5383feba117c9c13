// Declaring and dropping spaces, and teleporting within and between them.

import { fail } from '../base/errors.js';
import { isUnloaded } from '../entities/page.js';
import { History } from '../history/history.js';
import { clusterAt, laneAt } from '../layout/lanes.js';
import { checkTarget } from '../schema/geometry.js';
import type { Space } from '../space/space.js';
import type { Store } from '../store.js';
import { claimIfAway, commitBody, moveToSpace, planCheckedMove } from './edits.js';
import { despawn, listIds } from './lifecycle.js';
import { logMove, reserveForRevival } from './undo.js';
import { noteRareWrite } from './write-notes.js';

/** Returns the space of that name, which is new if there was none. */
export function declareSpace(store: Store, name: string): Space {
  const existing = store.spaces.named(name);
  if (existing !== undefined) return existing;
  store.beginWrite();
  const space = store.spaces.add(name);
  store.commits.spaceDeclared(space.id);
  store.undoLog?.onUndo(() => dropSpace(store, space));
  return space;
}

export function dropSpace(store: Store, space: Space): void {
  const { spaces, undoLog, coldLand } = store;
  if (space === spaces.main) fail('INVALID_OPTION', "space 'main' cannot be dropped");
  store.beginWrite();
  store.realm?.beforeClear(space);
  const dropCold = coldLand?.prepareDrop(space);
  const loaded = space.grid.listAllClusters().filter((cluster) => !isUnloaded(store.arena.i32, cluster));
  if (undoLog !== undefined) reserveForRevival(store, undoLog, loaded.length);
  store.withoutEviction(() => {
    for (const id of listIds(store, loaded)) despawn(store, id);
  });
  dropCold?.();
  undoLog?.onUndo(() => spaces.revive(space));
  spaces.remove(space);
}

/** Moves an entity's centre, into `space` if that is given, as a jump. If it throws, nothing has changed. */
export function teleport(store: Store, id: number, space: Space | undefined, x: number, y: number, z?: number): void {
  store.trim();
  store.beginWrite();
  const location = store.directory.require(id);
  const cluster = clusterAt(location);
  const table = store.tableOf(cluster);
  const from = store.spaces.of(cluster);
  checkTarget(table, x, y, z);
  store.jumps.reserve();
  if (store.undoLog !== undefined) logMove(store, store.undoLog, location);
  const placed = planCheckedMove(store, location, x, y, z ?? Number.NaN);
  if (space === undefined || space === from) {
    const claim = claimIfAway(store, table, location, placed);
    // Clients are told of a teleport even if the position stays the same.
    store.changes.markLane(cluster, laneAt(location));
    noteRareWrite(store, cluster);
    commitBody(store, table, location, placed, claim);
  } else moveToSpace(store, location, space);
  store.jumps.note(id, store.clock.now);
  History.of(store).teleported(table, id, from.id);
}
