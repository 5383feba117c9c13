// What one write does to its table's look-ups. Like the rest of a write, it first claims all that can fail: the new
// entries go in before the entities are written, and the old ones come out afterwards.

import { fail } from '../base/errors.js';
import { readField } from '../entities/values.js';
import { clusterAt, laneAt } from '../layout/lanes.js';
import type { Archetype, Column } from '../schema/archetype.js';
import type { Store } from '../store.js';
import { compareEntries, type Entry, entryOf, type KeyValue } from './keys.js';
import { type Lookup, lookupsOf } from './lookup.js';

interface Change {
  readonly lookup: Lookup;
  readonly entry: Entry;
}

/** An entity's value after the write, or undefined if the write leaves it alone. */
export type NewValue = (column: Column, row: number) => KeyValue | undefined;

export function readKey(store: Store, location: number, column: Column): KeyValue {
  return readField(store, clusterAt(location), laneAt(location), column) as KeyValue;
}

export class KeyChanges {
  private readonly store: Store;
  private readonly lookups: readonly Lookup[];
  private readonly added: Change[] = [];
  private readonly removed: Change[] = [];

  constructor(store: Store, table: Archetype) {
    this.store = store;
    this.lookups = lookupsOf(store, table);
  }

  claimForSpawns(ids: ArrayLike<number>, newValue: NewValue): void {
    for (const lookup of this.lookups) {
      const { column, emptyValue } = lookup;
      for (let row = 0; row < ids.length; row++) this.add(lookup, newValue(column, row) ?? emptyValue, ids[row]);
    }
  }

  /** The old values all count as given up first, so the entities may swap unique ones. */
  claimForEdits(ids: ArrayLike<number>, locations: readonly number[], newValue: NewValue): void {
    for (const lookup of this.lookups) {
      const changed: [value: KeyValue, id: number][] = [];
      for (let row = 0; row < locations.length; row++) {
        const after = newValue(lookup.column, row);
        const before = after === undefined ? after : readKey(this.store, locations[row], lookup.column);
        if (before === after) continue;
        this.remove(lookup, before as KeyValue, ids[row]);
        changed.push([after as KeyValue, ids[row]]);
      }
      for (const [value, id] of changed) this.add(lookup, value, id);
    }
  }

  claimForDespawn(id: number, location: number): void {
    for (const lookup of this.lookups) this.remove(lookup, readKey(this.store, location, lookup.column), id);
  }

  /** For entities that are not in memory. `valuesOf` gives undefined for a field that they have never had. */
  claimForColdDespawns(ids: readonly number[], valuesOf: (column: Column) => readonly KeyValue[] | undefined): void {
    for (const lookup of this.lookups) {
      const values = valuesOf(lookup.column);
      for (const [row, id] of ids.entries()) this.remove(lookup, values?.[row] ?? lookup.emptyValue, id);
    }
  }

  /** After a claim, or the write, has failed. */
  release(): void {
    for (const { lookup, entry } of this.added) lookup.tree.remove(entry);
  }

  commit(): void {
    for (const { lookup, entry } of this.removed) lookup.tree.remove(entry);
  }

  /** Undoes `commit`. */
  restoreRemoved(): void {
    for (const { lookup, entry } of this.removed) lookup.tree.insert(entry);
  }

  private add(lookup: Lookup, value: KeyValue, id: number): void {
    const entry = entryOf(value, id);
    if (!lookup.mayRepeat(value) && !this.store.isUndoing) {
      for (const holder of lookup.tree.listIds(entry, Infinity))
        if (!this.isGivenUp(lookup, { ...entry, id: holder })) lookup.refuseDuplicate(value, holder);
    }
    lookup.tree.insert(entry);
    this.added.push({ lookup, entry });
  }

  /** It reads the saved nodes that `commit` will need, so that damage is found before anything is written. */
  private remove(lookup: Lookup, value: KeyValue, id: number): void {
    const entry = entryOf(value, id);
    if (!lookup.tree.has(entry))
      fail('CORRUPT', `table '${lookup.table.name}': the look-up on ${lookup.column.name} has lost entity ${id}`);
    this.removed.push({ lookup, entry });
  }

  private isGivenUp(lookup: Lookup, entry: Entry): boolean {
    return this.removed.some((change) => change.lookup === lookup && compareEntries(change.entry, entry) === 0);
  }
}

/** Undefined for a table with no look-up, so that its writes pay only this comparison. */
export function keyChangesFor(store: Store, table: Archetype): KeyChanges | undefined {
  return table.lookupColumns.length === 0 ? undefined : new KeyChanges(store, table);
}
