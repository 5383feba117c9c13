// Changing a table of a persistent world. The new schema and what it did to the entities share a checkpoint.

import { checkObject, checkSynchronous } from '../base/checks.js';
import { fail, naming } from '../base/errors.js';
import { forEachLane, idAt } from '../entities/page.js';
import { type Values, withGetters } from '../entities/row.js';
import { type FieldValue, readEntity } from '../entities/values.js';
import { clusterAt, locationOf } from '../layout/lanes.js';
import { Arena, MAX_BYTES } from '../memory/arena.js';
import { Archetype } from '../schema/archetype.js';
import type { FullSchema } from '../schema/schema.js';
import { Store } from '../store.js';
import type { Command } from '../writes/commands/command.js';
import { clearLookups, despawn, spawn } from '../writes/lifecycle.js';
import { declareSpace } from '../writes/space-changes.js';
import type { SavedWorld } from './saved-world.js';

export type Convert = (row: Record<string, FieldValue>) => object;

/** A long change is staged after this many entities, so that their regions can be evicted. */
const ENTITIES_PER_STAGE = 2 ** 16;
/** And after it has loaded this much, since a rare table may have one entity in each region. */
const LOADED_BYTES_PER_STAGE = 2 ** 22;
const LOADED_SHARE_OF_MAX_BYTES = 1 / 32;

/** A table with another schema in the place of one that has no cluster in the arena. */
export function replaceTable(store: Store, { name, ordinal, record }: Archetype, schema: FullSchema): Archetype {
  store.tables[ordinal] = new Archetype(name, schema, ordinal, record, store.arena, store.heap);
  store.hasPlacelessTables ||= schema.shape === 'none';
  return store.tables[ordinal];
}

/** Saved clusters are converted as they are loaded, so this costs only what is resident. All must be staged. */
export function upgradeTable(saved: SavedWorld, table: Archetype, schema: FullSchema): void {
  saved.regions.reload(table, () => {
    const upgraded = replaceTable(saved.store, table, schema);
    saved.layouts.extend(upgraded, saved.store.clock.now);
    return upgraded;
  });
}

export function forEachEntity(store: Store, table: Archetype, visit: (id: number, location: number) => void): void {
  store.forEachPart(table, (clusters) =>
    store.withoutEviction(() => {
      for (const cluster of clusters)
        forEachLane(store.arena.i32, cluster, (lane) =>
          visit(idAt(store.arena, cluster, lane), locationOf(cluster, lane)),
        );
    }),
  );
}

/** Reads the whole table, and so throws now what a later read would. */
export function listIds(store: Store, table: Archetype): number[] {
  const ids: number[] = [];
  forEachEntity(store, table, (id) => ids.push(id));
  return ids;
}

/** `ids` are all of the table's. */
export function despawnListed(saved: SavedWorld, table: Archetype, ids: readonly number[]): void {
  const stageIfDue = stageInSteps(saved);
  clearLookups(saved.store, table);
  for (const id of ids) {
    despawn(saved.store, id, false);
    stageIfDue();
  }
  saved.stage();
}

/** What `migrate` makes of a row, as values for the new table. `removed` names the columns that only the old one has. */
export function migrateRow(
  store: Store,
  target: Archetype,
  removed: readonly string[],
  before: Record<string, FieldValue>,
  migrate: Convert,
): Record<string, unknown> {
  const { id, category } = before;
  store.lockedBecause = 'inside migrate, return the new row; other writes must wait';
  try {
    const row = migrate(before);
    checkSynchronous(row, 'migrate');
    checkObject(row, `table '${target.name}': what migrate returns for entity ${id}`, 'INVALID_VALUE');
    const values: Record<string, unknown> = { ...withGetters(target, row as Values), id };
    // No schema declares it, so it is easily forgotten, and the default could show what was hidden.
    if (values.category === undefined) values.category = category;
    for (const name of removed) delete values[name];
    return values;
  } finally {
    store.lockedBecause = undefined;
  }
}

function namesOnlyIn(table: Archetype, other: Archetype): string[] {
  return table.namedColumns.map(({ name }) => name).filter((name) => other.findColumn(name) === undefined);
}

/** Runs `migrate` over a table into a store apart, which checks every row before the world is changed. */
export function draftMigration(store: Store, table: Archetype, schema: FullSchema, migrate: Convert): Store {
  const draft = new Store(new Arena(store.arena.cellSize, MAX_BYTES));
  const target = draft.addTable(table.name, schema);
  draft.ids.markIssued(store.ids.bound - 1);
  const removed = namesOnlyIn(table, target);
  // The added columns for which every row so far has had `undefined`, as in a rename whose source is misspelt.
  let unfilled = namesOnlyIn(target, table);
  forEachEntity(store, table, (id, location) => {
    const values = migrateRow(store, target, removed, readEntity(store, table, id, location), migrate);
    if (unfilled.length > 0) unfilled = unfilled.filter((name) => name in values && values[name] === undefined);
    // An entity that gains or loses its position has no space to keep.
    const space = table.isPlaceless || target.isPlaceless ? store.spaces.main : store.spaces.of(clusterAt(location));
    try {
      draft.row.putAll(target, values);
      spawn(draft, target, declareSpace(draft, space.name));
    } catch (error) {
      throw naming(`in what migrate returned for entity ${id}`, error);
    }
  });
  if (draft.size > 0 && removed.length > 0 && unfilled.length > 0) {
    const problem = `migrate gave '${unfilled[0]}' undefined in every row, and '${removed[0]}' would be lost`;
    fail('INVALID_VALUE', `table '${table.name}': ${problem}. To give it its default, leave it out`);
  }
  return draft;
}

/** Throws for a queued command that does not fit the draft's schema. `ordinal` is that of the table in the world. */
export function checkCommands(draft: Store, ordinal: number, commands: readonly Command[]): void {
  const [target] = draft.tables;
  const spawnedIn = new Map<number, number>();
  for (const command of commands) {
    const { op, id } = command;
    if (op === 'spawn') spawnedIn.set(id, command.table);
    const isOfTable = spawnedIn.has(id) ? spawnedIn.get(id) === ordinal : draft.directory.find(id) !== 0;
    if (!isOfTable || op === 'despawn') continue;
    if ('values' in command) draft.row.putAll(target, command.values);
    else target.checkHasPlace(`the commands.${op} that migrate queued for entity ${id}`);
    if (op === 'spawn') draft.row.completeBody(target);
  }
}

export function applyMigration(saved: SavedWorld, table: Archetype, draft: Store): void {
  const { store, layouts } = saved;
  const [source] = draft.tables;
  despawnListed(saved, table, listIds(draft, source));
  layouts.drop(table);
  const target = replaceTable(store, table, source.schema);
  if (target.schema.persist) layouts.extend(target);
  const stageIfDue = stageInSteps(saved);
  forEachEntity(draft, source, (id, location) => {
    store.row.putAll(target, readEntity(draft, source, id, location));
    spawn(store, target, declareSpace(store, draft.spaces.of(clusterAt(location)).name));
    stageIfDue();
  });
}

/** Returns what a long change must call after each entity. */
function stageInSteps(saved: SavedWorld): () => void {
  const { regions } = saved;
  const mostLoaded = Math.min(LOADED_BYTES_PER_STAGE, saved.store.arena.maxBytes * LOADED_SHARE_OF_MAX_BYTES);
  let entities = 0;
  let addedBefore = regions.addedBytes;
  return () => {
    if (++entities < ENTITIES_PER_STAGE && regions.addedBytes - addedBefore < mostLoaded) return;
    saved.stage();
    entities = 0;
    addedBefore = regions.addedBytes;
  };
}
