// How a transaction undoes writes to entities: it writes the old values again, and then gives each entity its old
// stamps. To an observer or a queued command, such an entity has at most changed lane, which is no event.

import { idAt, readNumber, wordColumn } from '../entities/page.js';
import { type FieldValue, readField } from '../entities/values.js';
import { History } from '../history/history.js';
import { Lane } from '../layout/clusters.js';
import { clusterAt, laneAt } from '../layout/lanes.js';
import type { Archetype, Column } from '../schema/archetype.js';
import { Kind } from '../schema/field-types.js';
import type { Space } from '../space/space.js';
import type { Store } from '../store.js';
import { moveToSpace, set } from './edits.js';
import { spawn } from './lifecycle.js';

/** The numbers that are kept of one entity. */
const enum Earlier {
  id = 0,
  jumpMark = 1,
  /** Clock times and not stamps, since the clock may be rebased before the undo. */
  bornAt = 2,
  changedAt = 3,
  /** One for each column. */
  values = 4,
}

/**
 * Some columns and the stamps of one or more entities of a table, from before a write. They lie in flat lists, since an
 * object for each entity of a large update would keep the garbage collector busy.
 */
export class EarlierEntities {
  private readonly store: Store;
  private readonly ordinal: number;
  private readonly columns: readonly Column[];
  private readonly spaces: Space[];
  private readonly numbers: number[];
  /** The values that are not numbers, in order. */
  private readonly others: FieldValue[] = [];
  private readonly copiedAt: number;

  constructor(store: Store, locations: readonly number[], columns: readonly Column[]) {
    this.store = store;
    this.ordinal = store.tableOf(clusterAt(locations[0])).ordinal;
    this.columns = columns;
    this.spaces = new Array(locations.length);
    this.numbers = new Array(locations.length * (Earlier.values + columns.length));
    this.copiedAt = store.clock.now;
    for (let entity = 0; entity < locations.length; entity++)
      this.copy(entity, clusterAt(locations[entity]), laneAt(locations[entity]));
  }

  rewrite(): void {
    const { store } = this;
    this.restoreEach((table, id, space) => {
      const location = store.directory.require(id);
      if (store.spaces.of(clusterAt(location)) === space) set(store, table, id, location);
      else {
        // Whatever changes an entity's space logs its whole body.
        store.beginWrite();
        store.row.overlay(table, store.arena.body);
        moveToSpace(store, location, space);
      }
    });
  }

  respawn(): void {
    const { store } = this;
    this.restoreEach((table, id, space) => {
      store.row.id = id;
      spawn(store, table, space);
    });
  }

  private copy(entity: number, cluster: number, lane: number): void {
    const { store, columns, numbers } = this;
    const { arena, clock } = store;
    const start = entity * (Earlier.values + columns.length);
    const id = idAt(arena, cluster, lane);
    this.spaces[entity] = store.spaces.of(cluster);
    numbers[start + Earlier.id] = id;
    numbers[start + Earlier.jumpMark] = store.jumps.markOf(id);
    numbers[start + Earlier.bornAt] = arena.i32[wordColumn(arena.i32, cluster, Lane.bornAt) + lane] + clock.rebasedBy;
    numbers[start + Earlier.changedAt] = store.changes.read(cluster, lane) + clock.rebasedBy;
    for (let at = 0; at < columns.length; at++) {
      if (columns[at].kind < Kind.bool)
        numbers[start + Earlier.values + at] = readNumber(arena, cluster, lane, columns[at]);
      else this.others.push(readField(store, cluster, lane, columns[at]));
    }
  }

  /** Goes from the last entity to the first. `write` finds the old values in `store.row`. */
  private restoreEach(write: (table: Archetype, id: number, space: Space) => void): void {
    const { store, columns, numbers, spaces } = this;
    const table = store.tables[this.ordinal];
    for (let entity = spaces.length - 1; entity >= 0; entity--) {
      const start = entity * (Earlier.values + columns.length);
      store.row.clear();
      for (let at = columns.length - 1; at >= 0; at--) {
        const value = columns[at].kind < Kind.bool ? numbers[start + Earlier.values + at] : this.others.pop();
        store.row.put(table, columns[at], value);
      }
      write(table, numbers[start + Earlier.id], spaces[entity]);
      this.restoreStamps(start);
    }
  }

  private restoreStamps(start: number): void {
    const { store, numbers } = this;
    const { arena, clock } = store;
    const id = numbers[start + Earlier.id];
    const location = store.directory.find(id);
    const cluster = clusterAt(location);
    const lane = laneAt(location);
    const stampAt = (place: Earlier): number => Math.max(clock.stampOf(numbers[start + place]), 0);
    arena.i32[wordColumn(arena.i32, cluster, Lane.bornAt) + lane] = stampAt(Earlier.bornAt);
    store.changes.backdate(cluster, lane, stampAt(Earlier.changedAt));
    store.jumps.restore(id, numbers[start + Earlier.jumpMark]);
    History.of(store).undone(cluster, lane, this.copiedAt);
  }
}
