// Parked entities, and those of the shape 'none', on their way out of a world and into one.

import type { FieldValue, Table, World } from '../../index.js';
import { SpaceHandle } from '../../world/space.js';
import type { Batch } from '../read/batch.js';
import { PARKED_COLUMN } from '../read/source.js';
import { readEntities } from './entities.js';

export function hasParked({ store }: World): boolean {
  return store.spaces.all.some((space) => space.parkedFrom !== undefined && store.spaces.sizeOf(space) > 0);
}

/** A table's entities that no query finds. Those that are parked name the space that they return to. */
export function* readPlaceless(world: World, table: Table): Generator<Record<string, FieldValue>> {
  const { store } = world;
  for (const hidden of store.spaces.all.filter(({ isHidden }) => isHidden)) {
    const space = SpaceHandle.of(store, hidden);
    const cursor = world.query({ tables: [table], space }).box(-Infinity, -Infinity, Infinity, Infinity);
    for (const { values } of readEntities(cursor, store.spaces.tableSizeIn(hidden, table.archetype)))
      yield hidden.parkedFrom === undefined ? values : { [PARKED_COLUMN]: hidden.parkedFrom, ...values };
  }
}

/** `ids` has the entity of each row, or 0 for one that was skipped. */
export function parkRows(world: World, batch: Batch, ids: ArrayLike<number>): void {
  const spaces = batch.columns.get(PARKED_COLUMN) as string[] | undefined;
  spaces?.forEach((space, row) => {
    if (space !== '' && ids[row] !== 0) world.parkIn(ids[row], space);
  });
}
