import { checkFunction, checkObject, checkOptions } from '../../storage/base/checks.js';
import { fail, HinterlandError } from '../../storage/base/errors.js';
import { checkOption, checkSwitch } from '../../storage/base/option-checks.js';
import { attachToStore } from '../../storage/lmdb/attach.js';
import { Checkpoints } from '../../storage/lmdb/checkpoints.js';
import { readCommands } from '../../storage/lmdb/format/saved-commands.js';
import { SavedMeta } from '../../storage/lmdb/format/saved-meta.js';
import { verifyRecords } from '../../storage/lmdb/format/verify.js';
import type { Evictor } from '../../storage/lmdb/paging/evictor.js';
import { SavedWorld } from '../../storage/lmdb/saved-world.js';
import type { Migration } from '../../storage/lmdb/table-versions.js';
import { findUnissuedId, type WorldFiles } from '../../storage/lmdb/world-files.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import { checkPrecision, checkSchema, type Schema } from '../../storage/schema/schema.js';
import type { ReplicateOf } from '../tables/schema-types.js';
import type { Table } from '../tables/table.js';
import { LandHost } from '../worker-paging/land-host.js';
import { World } from '../world/world.js';
import { checkPath, type OpenSettings } from './options.js';
import { PersistentTables } from './persistent-tables.js';
import { type PersistentWorldStats, persistentStatsOf } from './stats.js';

export type { Migration };

/** The options of `close`. */
export interface CloseOptions {
  /** `false` discards every write since the last checkpoint. */
  readonly save?: boolean;
}

/** A `World` that is saved in a directory, and may be larger than memory. `openWorld` makes it. */
export class PersistentWorld extends World {
  private readonly saved: SavedWorld;
  private readonly checkpoints: Checkpoints;
  private readonly evictor: Evictor;
  /** @internal */
  readonly catalog: PersistentTables;
  private readonly isReadOnly: boolean;
  private readonly directory: string;

  /** @internal */
  constructor(files: WorldFiles, settings: OpenSettings) {
    const { records, head, reservation } = files;
    super({ ...settings.world, cellSize: head.cellSize });
    this.isReadOnly = settings.readOnly;
    this.directory = files.directory;
    this.saved = new SavedWorld(this.store, this.queue, records, head);
    this.checkpoints = new Checkpoints(this.saved, files, {
      intervalMs: settings.checkpointInterval,
      maxUnsavedBytes: this.store.arena.maxBytes / 2,
      onError: settings.onError,
      finishWrites: () => this.flushEveryCommand(),
      evictSlice: () => this.store.mayEvict && this.evictor.trimSlice(),
    });
    // Saved cells must not fill the arena, or reads and writes would be refused where eviction could make room.
    const budget = Math.min(settings.memoryBudget, this.store.arena.maxBytes / 2);
    this.evictor = attachToStore(this.saved, this.checkpoints, budget);
    this.sharing.land = new LandHost(this.saved);
    this.catalog = new PersistentTables(this, this.saved, this.checkpoints);
    this.meta.storage = new SavedMeta(records, head);
    this.catalog.syncWithHead();
    this.saved.open();
    if (reservation !== undefined) this.store.ids.skipTo(reservation.end);
    this.recover();
    this.checkpoints.start();
  }

  override get size(): number {
    this.checkOpen();
    return super.size;
  }

  /** In a read-only world, it is also past the ids that the writer may have issued since the checkpoint. */
  override get nextId(): number {
    this.checkOpen();
    return this.isReadOnly ? findUnissuedId(this.directory, super.nextId) : super.nextId;
  }

  /**
   * Declares a table, or returns the saved one of that name. Added or widened fields upgrade it. Any other difference
   * throws, unless `migrate` is given. `migrate` and `version` go in the schema or in `options`.
   */
  override table<const S extends Schema>(
    name: string,
    schema: S & ReplicateOf<S> & Migration,
    options?: Migration,
  ): Table<S>;
  /** As in any world. */
  override table<const S extends Schema>(name: string, schema: S & ReplicateOf<S>): Table<S>;
  override table(name: string, schema: Schema & Migration, options: Migration = {}): Table {
    this.checkOpen();
    checkObject(schema, `table '${name}'`, 'INVALID_SCHEMA');
    checkOptions(options, ['migrate', 'version'], `table '${name}'`);
    const { migrate = options.migrate, version = options.version, ...declared } = schema;
    const isVersion = version === undefined || (Number.isSafeInteger(version) && version >= 1);
    checkOption(`table '${name}': version`, version, isVersion, 'a whole number, 1 or more');
    if (migrate !== undefined) checkFunction(migrate, 'migrate');
    const existing = this.catalog.find(name);
    if (existing !== undefined) {
      const changed = checkSchema(name, declared);
      if (changed.precision !== existing.schema.precision) checkPrecision(name, changed, this.cellSize);
      this.catalog.change(existing, changed, { migrate, version });
      if (!this.isReadOnly) this.history.followTables();
      return existing;
    }
    const table = super.table<Schema>(name, declared);
    this.catalog.register(table.archetype, { migrate, version });
    return table;
  }

  /**
   * The highest `version` that a table was declared with: 0 if none, and 1 if 0.2.1 may have migrated it.
   * `undefined` if there is no table of that name.
   */
  versionOf(name: string): number | undefined {
    this.checkOpen();
    return this.catalog.versionOf(name);
  }

  /** Deletes a table and its entities. False if there is none of that name. */
  dropTable(name: string): boolean {
    return this.catalog.drop(name);
  }

  /** `World.tick`. It also saves a checkpoint if the event loop has been blocked for a whole `checkpointInterval`. */
  override tick(): void {
    this.store.checkNoTransaction('tick');
    try {
      super.tick();
      this.sharing.land?.afterTick();
      if (this.store.mayEvict) this.evictor.afterTick();
    } finally {
      // Runs even if the tick threw, because writes that are refused resume only after a successful checkpoint.
      if (this.store.lockedBecause === undefined) this.checkpoints.afterTick();
    }
  }

  /** Resolves once everything that was written or queued before the call is on disk, as one atomic step. */
  checkpoint(): Promise<void> {
    return this.checkpoints.request();
  }

  /** Makes a checkpoint and copies it to a directory, which `openWorld` can then open. Writing may go on meanwhile. */
  async backup(path: string): Promise<void> {
    checkPath(path, 'backup');
    await this.checkpoints.backUp(path);
  }

  /** Applies the queued commands, saves everything and closes the files. If saving fails, the world stays open. */
  async close(options: CloseOptions = {}): Promise<void> {
    checkOptions(options, ['save'], 'close');
    const { save = true } = options;
    checkSwitch('save', save);
    this.store.checkNoTransaction('close');
    if (this.store.lockedBecause !== undefined) fail('WRITE_LOCKED', this.store.lockedBecause);
    this.store.realm?.close();
    try {
      await this.checkpoints.close(save);
    } finally {
      if (this.checkpoints.isClosed) this.sharing.land?.stopWorkers();
    }
  }

  /** Moves a read-only world on to the latest checkpoint. Cursors must be aimed again, and observers see the difference. */
  refresh(): void {
    this.checkOpen();
    this.store.checkNoTransaction('refresh');
    if (this.store.lockedBecause !== undefined) fail('WRITE_LOCKED', this.store.lockedBecause);
    try {
      if (this.isReadOnly && this.saved.refresh(() => this.catalog.syncWithHead())) this.recover();
    } catch (error) {
      this.checkpoints.abandon('refresh() failed; close the world and reopen it');
      throw error;
    }
  }

  /** @internal */
  protected override removeEntities(): void {
    this.saved.clear(() => {
      super.removeEntities();
      this.queue.truncate(0);
    });
  }

  /** @internal */
  protected override checkOpen(): void {
    this.checkpoints.checkOpen();
  }

  /** @internal The world reopens as its last checkpoint. */
  protected override abandon(reason: string): void {
    this.checkpoints.abandon(reason);
    this.saved.records.pending.clear();
  }

  /** @internal */
  override clearTable(table: Archetype): void {
    this.catalog.clear(table);
  }

  override stats(): PersistentWorldStats {
    this.trim();
    return {
      ...persistentStatsOf(super.stats(), this.saved, this.evictor, this.checkpoints),
      tables: this.tables.length,
    };
  }

  /** Checks the memory, and every saved record against its checksum and the id directory. It loads no cell. */
  override validate(): void {
    this.checkOpen();
    super.validate();
    this.saved.finish();
    for (const _ of verifyRecords(this.saved.records, this.saved.head));
  }

  private trim(): void {
    this.checkOpen();
    if (this.store.mayEvict) this.evictor.trimThoroughly();
  }

  /** The log, and then the commands that were still queued at the checkpoint, take effect before anything can read the world. */
  private recover(): void {
    const { records, head, log } = this.saved;
    if (head.log !== undefined) this.checkpoints.whileRecovering(() => log.replay(this.updater));
    const commands = readCommands(this.store, records, head);
    if (commands.length === 0) return;
    this.checkpoints.whileRecovering(() => {
      this.queue.replace(commands);
      const error = this.flushEveryCommand();
      if (error instanceof HinterlandError && ['OUT_OF_MEMORY', 'CORRUPT'].includes(error.code)) throw error;
      // `tick()` would have dropped that command too. Throwing would stop the server at every start.
      if (error instanceof Error && !this.isReadOnly)
        process.emitWarning(`a saved command was refused and dropped: ${error.message}`, 'HinterlandWarning');
    });
  }

  /** Flushes past failing commands, so that the rest can be saved. Returns the error that matters most. */
  private flushEveryCommand(): unknown {
    const errors: unknown[] = [];
    try {
      if (this.queue.length > 0) this.queue.flush((error) => errors.push(error));
    } catch (error) {
      // Its command stays queued and blocks the rest.
      return error;
    }
    return errors.find((error) => error instanceof HinterlandError && error.code === 'CORRUPT') ?? errors[0];
  }
}
