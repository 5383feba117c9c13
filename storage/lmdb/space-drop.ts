// Takes the cold entities of a dropped space out of the world, without loading them. They are dead as soon as their
// space is gone, so only the counts and the look-ups need work. Their records stay until the next checkpoint, which no
// transaction spans, so an undo finds them as they were.

import { Level } from '../layout/grid.js';
import { KeyChanges } from '../lookups/key-changes.js';
import type { Archetype } from '../schema/archetype.js';
import type { Space } from '../space/space.js';
import { Region } from './format/region.js';
import { readSavedKeys } from './format/saved-keys.js';
import { Entry } from './format/summary.js';
import type { SavedWorld } from './saved-world.js';
import { boundsOf, includeBounds } from './space-catalog.js';

/** `ColdLand.prepareDrop`. */
export function prepareDrop(saved: SavedWorld, space: Space): () => void {
  const keys = claimColdKeys(saved, space);
  return () => {
    const { store, regions } = saved;
    const { undoLog } = store;
    const bounds = boundsOf(space.grid);
    const sizes = store.tables.map((table) => store.spaces.tableSizeIn(space, table));
    for (const region of regions.grid.valuesIn(space.id)) if (!region.isLoaded) regions.evict(region);
    for (const changes of keys) changes.commit();
    countCold(saved, space, sizes, -1);
    const forget = (): void => {
      regions.dropSpace(space.id);
      saved.spaces.noteChange(space.id);
    };
    if (undoLog === undefined) return forget();
    undoLog.onCommit(forget);
    undoLog.onUndo(() => {
      includeBounds(space, bounds);
      countCold(saved, space, sizes, 1);
      for (const changes of keys) changes.restoreRemoved();
    });
  };
}

function countCold({ store, loader, regions }: SavedWorld, space: Space, sizes: readonly number[], sign: number): void {
  for (const [ordinal, size] of sizes.entries()) {
    if (size === 0) continue;
    loader.coldCounts[ordinal] += sign * size;
    store.countEntities(store.tables[ordinal], sign * size, space);
  }
  regions.recount();
}

/** A look-up is sorted by value, so the values are read from the records of the regions that may have any. */
function claimColdKeys({ store, atlas, layouts, loader, regions }: SavedWorld, space: Space): KeyChanges[] {
  const keys = new Map<Archetype, KeyChanges>();
  let savedBits = 0;
  for (const table of store.tables) {
    if (table.lookupColumns.length === 0 || store.spaces.tableSizeIn(space, table) === 0) continue;
    keys.set(table, new KeyChanges(store, table));
    savedBits |= layouts.savedBitOf(table.ordinal);
  }
  for (const [x, y] of savedBits === 0 ? [] : atlas.regions(space.id)) {
    const mayHaveKeys = atlas.contentsAt(space.id, x, y, Level.region).tables & savedBits;
    if (!mayHaveKeys || regions.grid.get(space.id, x, y)?.isLoaded) continue;
    const region = new Region(space.id, x, y);
    const summary = loader.reader.read(region);
    for (let entry = 0; entry < summary.length; entry += Entry.bytes) {
      const layout = loader.layoutAt(entry);
      const changes = keys.get(layout.table);
      if (changes === undefined) continue;
      for (const rows of loader.reader.rowsOf(region, entry)) {
        const ids = Array.from({ length: rows.count }, (_, index) => rows.doubleAt(0, index));
        changes.claimForColdDespawns(ids, (column) => readSavedKeys(layout, rows, column));
      }
    }
  }
  return [...keys.values()];
}
