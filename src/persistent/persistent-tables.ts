// Declaring, upgrading and dropping the tables of a persistent world. A `Table` object survives schema changes.

import { show } from '../../storage/base/checks.js';
import { fail } from '../../storage/base/errors.js';
import type { Checkpoints } from '../../storage/lmdb/checkpoints.js';
import { upgradeLookups } from '../../storage/lmdb/lookup-upgrade.js';
import type { SavedWorld } from '../../storage/lmdb/saved-world.js';
import {
  applyMigration,
  type Convert,
  checkCommands,
  despawnListed,
  draftMigration,
  listIds,
  replaceTable,
  upgradeTable,
} from '../../storage/lmdb/schema-change.js';
import { chooseMigration, listMaybeMigrated, type Migration, versionOf } from '../../storage/lmdb/table-versions.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import { checkSchema, describeDifference, type FullSchema } from '../../storage/schema/schema.js';
import type { Store } from '../../storage/store.js';
import { type Command, QUEUED_SPAWN } from '../../storage/writes/commands/command.js';
import { despawnTable } from '../../storage/writes/lifecycle.js';
import { Table } from '../tables/table.js';
import type { World } from '../world/world.js';
import { PastMigrations } from './past-migrations.js';

/** @internal */
export class PersistentTables {
  readonly pastMigrations: PastMigrations;
  private readonly world: World;
  private readonly saved: SavedWorld;
  private readonly checkpoints: Checkpoints;
  private readonly mayBeMigrated: ReadonlySet<string>;

  constructor(world: World, saved: SavedWorld, checkpoints: Checkpoints) {
    this.world = world;
    this.pastMigrations = new PastMigrations(world);
    this.saved = saved;
    this.checkpoints = checkpoints;
    this.mayBeMigrated = listMaybeMigrated(saved.head);
  }

  find(name: string): Table | undefined {
    return this.world.findTable(name);
  }

  /** Adds, changes and drops tables to match the saved head record. The arena must be empty. */
  syncWithHead(): void {
    const { store, publicTables } = this.world;
    const { tables } = this.saved.head;
    for (const { name, archetype } of this.world.tables) {
      store.countEntities(archetype, -store.sizeOf(archetype));
      archetype.isDropped = !tables.some((table) => table.name === name);
    }
    for (const { name, schema } of tables) {
      const stored = checkSchema(name, schema);
      const publicTable = this.find(name);
      if (publicTable === undefined) publicTables.push(new Table(this.world, store.addTable(name, stored)));
      else if (describeDifference(publicTable.schema, stored) !== undefined)
        publicTable.setArchetype(replaceTable(store, publicTable.archetype, stored));
    }
  }

  /** For a table that has just been declared. */
  register(table: Archetype, migration: Migration): void {
    this.saved.loader.coldCounts[table.ordinal] = 0;
    this.saved.layouts.versions[table.ordinal] = versionOf(migration);
    if (table.schema.persist) this.saved.layouts.extend(table);
  }

  change(publicTable: Table, schema: FullSchema, migration: Migration): void {
    const { store } = this.world;
    const { versions } = this.saved.layouts;
    const { name, archetype } = publicTable;
    const version = versions[archetype.ordinal];
    const mayBeMigrated = this.mayBeMigrated.has(name);
    const isSpawnOfIt = (command: Command): boolean => command.op === 'spawn' && command.table === archetype.ordinal;
    const isEmpty = publicTable.size === 0 && !this.world.queue.list.some(isSpawnOfIt);
    const saved = { name, schema: publicTable.schema, version, mayBeMigrated, isEmpty };
    const migrate = chooseMigration(saved, schema, migration);
    const isChanged = migrate !== undefined || describeDifference(publicTable.schema, schema) !== undefined;
    const isNewVersion = versionOf(migration) > (version ?? 0) && this.checkpoints.isWriter;
    if (isChanged || isNewVersion) store.checkNoTransaction('changing a table');
    if (isChanged) {
      store.checkNoRealm('changing a table', 'SCHEMA_MISMATCH');
      // Queued commands were checked against the old schema.
      this.world.commands.flush();
      if (migrate === undefined && schema.persist)
        this.irreversibly(
          name,
          () => upgradeTable(this.saved, archetype, schema),
          () => upgradeLookups(this.saved, archetype, schema),
        );
      else {
        const draft = this.draft(archetype, schema, (row) => (migrate ? migrate(row, version ?? 0) : row));
        this.irreversibly(name, () => applyMigration(this.saved, archetype, draft));
        this.retargetCommands();
        if (migrate !== undefined) this.pastMigrations.noteRun(name, [version ?? 0, versionOf(migration)]);
      }
      publicTable.setArchetype(store.tables[archetype.ordinal]);
    }
    if (isNewVersion) {
      if (!isChanged) store.beginWrite();
      versions[archetype.ordinal] = versionOf(migration);
    }
    this.pastMigrations.noteDeclared(name, migration);
  }

  versionOf(name: string): number | undefined {
    const table = this.find(name);
    if (table === undefined) return undefined;
    return this.saved.layouts.versions[table.archetype.ordinal] ?? (this.mayBeMigrated.has(name) ? 1 : 0);
  }

  drop(name: string): boolean {
    const { store } = this.world;
    if (typeof name !== 'string') fail('INVALID_SCHEMA', `dropTable needs a table's name, got ${show(name)}`);
    store.checkNoTransaction('dropTable');
    store.checkNoRealm('dropTable', 'SCHEMA_MISMATCH');
    store.beginWrite();
    const table = this.find(name)?.archetype;
    if (table === undefined) return false;
    this.world.commands.flush();
    const ids = listIds(store, table);
    this.irreversibly(name, () => {
      despawnListed(this.saved, table, ids);
      this.saved.layouts.drop(table);
      table.isDropped = true;
    });
    this.pastMigrations.forget(name);
    return true;
  }

  /** The commands that `convert` queues must fit the new schema too. If anything throws, they are discarded. */
  private draft(table: Archetype, schema: FullSchema, convert: Convert): Store {
    const { store, queue } = this.world;
    try {
      const draft = draftMigration(store, table, schema, convert);
      checkCommands(draft, table.ordinal, queue.list);
      return draft;
    } catch (error) {
      queue.truncate(0);
      throw error;
    }
  }

  /** A migration spawns each entity anew. The commands that it queued are for those, and not for the ones that died. */
  private retargetCommands(): void {
    const { store, queue } = this.world;
    const aliveAt = store.clock.read();
    queue.replace(queue.list.map((command) => (command.aliveAt === QUEUED_SPAWN ? command : { ...command, aliveAt })));
  }

  clear(table: Archetype): void {
    const { store } = this.world;
    store.beginWrite();
    if (store.undoLog !== undefined) this.world.transaction(() => despawnTable(store, table));
    // With nothing to load, no despawn can fail. That spares a table of bullets the cost of staging the whole world.
    else if (store.coldLand?.coldCount(table) === 0) store.withoutEviction(() => despawnTable(store, table));
    else {
      const ids = listIds(store, table);
      this.allOrClose(table.name, () => despawnListed(this.saved, table, ids));
    }
  }

  /** A change of schema, which also ends every open walk. */
  private irreversibly(name: string, work: () => void, prepare?: () => void): void {
    const { store } = this.saved;
    const change = (): void => {
      store.advanceClock();
      store.clock.reshuffledAt = store.clock.now;
      work();
    };
    this.allOrClose(name, change, prepare);
  }

  /**
   * Runs work that cannot be undone in memory. If it fails, the world can only be closed, which saves its earlier
   * state. `prepare` is part of the same change, but changes nothing if it throws.
   */
  private allOrClose(name: string, work: () => void, prepare?: () => void): void {
    const { saved } = this;
    saved.store.beginWrite();
    saved.stage();
    prepare?.();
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
