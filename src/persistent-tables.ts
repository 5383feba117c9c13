// Declaring, upgrading and dropping the tables of a persistent world. A `Table` object outlasts changes to its schema.

import type { Archetype } from '../storage/archetype.js';
import { show } from '../storage/checks.js';
import { fail } from '../storage/errors.js';
import type { Checkpoints } from '../storage/lmdb/checkpoints.js';
import type { SavedWorld } from '../storage/lmdb/saved-world.js';
import {
  applyMigration,
  describeObstacle,
  despawnListed,
  draftMigration,
  listIds,
  type Migrate,
  replaceTable,
  upgradeTable,
} from '../storage/lmdb/schema-change.js';
import { checkSchema, describeDifference, type FullSchema } from '../storage/schema.js';
import { Table } from './table.js';
import type { World } from './world.js';

/** @internal */
export class PersistentTables {
  private readonly world: World;
  private readonly saved: SavedWorld;
  private readonly checkpoints: Checkpoints;

  constructor(world: World, saved: SavedWorld, checkpoints: Checkpoints) {
    this.world = world;
    this.saved = saved;
    this.checkpoints = checkpoints;
  }

  find(name: string): Table | undefined {
    return this.world.findTable(name);
  }

  /** Makes the tables those of the head, while the arena is empty. */
  takeFromHead(): void {
    const { store, faces, updater } = this.world;
    const { tables } = this.saved.head;
    for (const { name, archetype } of this.world.tables) {
      store.countEntities(archetype, -store.sizeOf(archetype));
      archetype.isDropped = !tables.some((table) => table.name === name);
    }
    for (const { name, schema } of tables) {
      const stored = checkSchema(name, schema);
      const face = this.find(name);
      if (face === undefined) faces.push(new Table(store, store.addTable(name, stored), updater));
      else if (describeDifference(face.schema, stored) !== undefined)
        face.become(replaceTable(store, face.archetype, stored));
    }
  }

  /** For a table that has just been declared. */
  register(table: Archetype): void {
    this.saved.loader.coldCounts[table.ordinal] = 0;
    if (table.schema.persist) this.saved.layouts.extend(table);
  }

  change(face: Table, schema: FullSchema, migrate: Migrate | undefined): void {
    const { store } = this.world;
    const { name, archetype } = face;
    if (describeDifference(face.schema, schema) === undefined) return;
    const obstacle = describeObstacle(face.schema, schema);
    if (obstacle !== undefined && migrate === undefined)
      fail('SCHEMA_MISMATCH', `table '${name}' is saved, and its ${obstacle}; give a migrate function to convert it`);
    // Queued commands were checked against the old schema.
    this.world.commands.flush();
    if (migrate === undefined && schema.persist)
      this.irreversibly(name, () => upgradeTable(this.saved, archetype, schema));
    else {
      const draft = draftMigration(store, archetype, schema, migrate ?? ((row) => row));
      this.irreversibly(name, () => applyMigration(this.saved, archetype, draft));
    }
    face.become(store.tables[archetype.ordinal]);
  }

  drop(name: string): boolean {
    const { store } = this.world;
    if (typeof name !== 'string') fail('INVALID_SCHEMA', `dropTable needs a table's name, got ${show(name)}`);
    store.beginWrite();
    const table = this.find(name)?.archetype;
    if (table === undefined) return false;
    this.world.commands.flush();
    const ids = listIds(store, table);
    this.irreversibly(name, () => {
      despawnListed(this.saved, ids);
      this.saved.layouts.drop(table);
      table.isDropped = true;
    });
    return true;
  }

  /** Work that cannot be undone in memory. If it fails, the world can only be closed, and is saved as it was before. */
  private irreversibly(name: string, work: () => void): void {
    const { saved } = this;
    const { store } = saved;
    store.beginWrite();
    saved.stage();
    store.advanceClock();
    store.clock.reshuffledAt = store.clock.now;
    try {
      saved.records.pending.allOrNothing(() => {
        work();
        saved.stage();
      });
    } catch (error) {
      this.checkpoints.abandon(
        `changing table '${name}' failed; close the world, which saves all that came before, and reopen it`,
      );
      throw error;
    }
  }
}
