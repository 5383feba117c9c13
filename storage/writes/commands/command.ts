// One queued write. It is plain data, so it can be copied or sent.

import { fail } from '../../base/errors.js';
import type { Values } from '../../entities/row.js';
import { clusterAt } from '../../layout/lanes.js';
import type { Space } from '../../space/space.js';
import type { Store } from '../../store.js';
import { set } from '../edits.js';
import { despawn, spawn } from '../lifecycle.js';
import { park, unpark } from '../parking.js';
import type { PendingMoves } from '../pending-moves.js';
import { teleport } from '../space-changes.js';

interface Target {
  readonly id: number;
  /** The time when it was queued, so that it cannot reach a later entity with the same id; or `QUEUED_SPAWN`. */
  readonly aliveAt: number;
}

interface Point {
  readonly x: number;
  readonly y: number;
  readonly z: number | undefined;
}

/** A table is named by its ordinal, and a space by its id. */
export type Command = Target &
  (
    | { readonly op: 'spawn'; readonly table: number; readonly values: Values; readonly space: number }
    | { readonly op: 'set'; readonly table: number; readonly values: Values }
    | ({ readonly op: 'move' } & Point)
    | ({ readonly op: 'teleport'; readonly space: number | undefined } & Point)
    | { readonly op: 'despawn' }
    | { readonly op: 'park' }
    | { readonly op: 'unpark' }
  );

/** The entity is the one that a command in the queue spawns. */
export const QUEUED_SPAWN = -1;

/** The location of a command's entity, or 0 if it has died. */
export function locate(store: Store, { id, aliveAt }: Target): number {
  // A command restored from a snapshot can be older than the oldest stamp.
  return mayIdBeReused(store, aliveAt)
    ? store.findSurvivor(id, Math.max(aliveAt, store.clock.rebasedBy))
    : store.directory.find(id);
}

/** Whether another entity could have taken an id since then. */
function mayIdBeReused({ ids, isPersistent }: Store, aliveAt: number): boolean {
  return aliveAt !== QUEUED_SPAWN && (ids.chosenAt > aliveAt || isPersistent);
}

/** Undefined for a teleport that stays in the entity's space. */
export function targetOf(store: Store, { id, space }: Command & { op: 'teleport' }): Space | undefined {
  if (space === undefined) return undefined;
  return (
    store.spaces.withId(space) ?? fail('NO_SUCH_SPACE', `entity ${id} was to teleport to a space that has been dropped`)
  );
}

export function apply(store: Store, moves: PendingMoves, command: Command): void {
  const { id } = command;
  if (store.realm?.forward(command)) return;
  // Avoids `locate`, which would flush the pending moves.
  const joinsMoves = command.op === 'move' && moves.isOpen && !mayIdBeReused(store, command.aliveAt);
  const location = joinsMoves ? store.arena.i32[store.directory.entryOf(id)] : locate(store, command);
  if (command.op === 'spawn') {
    const space = store.spaces.withId(command.space);
    // Its space has been dropped since, which would have despawned the entity anyway.
    if (space === undefined) return;
    store.row.putAll(store.tables[command.table], command.values);
    spawn(store, store.tables[command.table], space);
  } else if (location === 0) return;
  else if (command.op === 'despawn') despawn(store, id);
  else if (command.op === 'park') park(store, id);
  else if (command.op === 'unpark') unpark(store, id);
  else if (command.op === 'move') moves.move(id, command.x, command.y, command.z);
  else if (command.op === 'teleport') teleport(store, id, targetOf(store, command), command.x, command.y, command.z);
  else if (store.tableOf(clusterAt(location)).ordinal === command.table) {
    store.row.putAll(store.tables[command.table], command.values);
    set(store, store.tables[command.table], id, location);
  }
}
