import { Poller } from '../query/poller.js';
import { Arena } from '../storage/arena.js';
import { show } from '../storage/checks.js';
import { CommandQueue } from '../storage/commands.js';
import { despawn, despawnAll, move } from '../storage/entities.js';
import { fail } from '../storage/errors.js';
import { hashWorld } from '../storage/hash.js';
import { clusterAt } from '../storage/lanes.js';
import { Meta } from '../storage/meta.js';
import { moveMany } from '../storage/move-many.js';
import { checkSchema, describeDifference, type Schema } from '../storage/schema.js';
import { Rollback, type Snapshot } from '../storage/snapshot.js';
import { Store } from '../storage/store.js';
import { Updater } from '../storage/updater.js';
import { Upkeep } from '../storage/upkeep.js';
import { validateStore } from '../storage/validate.js';
import { ChangeFeed } from './change-feed.js';
import { Commands } from './commands.js';
import { Observer } from './observer.js';
import type { ObserverOptions } from './observer-options.js';
import { type CursorOf, createCursor, type FilterOptions, type QueryOptions } from './query-options.js';
import type { ReplicateOf } from './schema-types.js';
import { statsOf, type WorldStats } from './stats.js';
import { Table, type TableHandle } from './table.js';
import { checkWorldOptions, type WorldOptions } from './world-options.js';

/** A spatial database in memory. It has no bounds to declare, and every call is synchronous. */
export class World {
  /** The width of a grid cell. */
  readonly cellSize: number;
  /** Writes to apply later, which is the way to write from inside `update`. */
  readonly commands: Commands;
  /** Plain data by string key, kept with the entities. */
  readonly meta: Meta;
  /** @internal */
  readonly store: Store;
  /** @internal */
  readonly queue: CommandQueue;
  /** @internal */
  readonly updater: Updater;
  private poller: Poller | undefined = undefined;
  private readonly upkeep: Upkeep;
  private readonly rollback: Rollback;
  /** @internal By ordinal. */
  readonly faces: Table[] = [];

  constructor(options: WorldOptions = {}) {
    const { cellSize, maxBytes, firstId, repair } = checkWorldOptions(options);
    this.cellSize = cellSize;
    this.store = new Store(new Arena(cellSize, maxBytes));
    this.store.directory.retireId(firstId - 1);
    this.queue = new CommandQueue(this.store);
    this.commands = new Commands(this.store, this.queue);
    this.meta = new Meta(this.store);
    this.updater = new Updater(this.store, this.queue);
    this.upkeep = new Upkeep(this.store, repair);
    this.rollback = new Rollback(this.store, this.queue, this.meta, this.upkeep);
  }

  /** How many entities there are. */
  get size(): number {
    return this.store.size;
  }

  /** The tables, in the order in which they were declared. */
  get tables(): Table[] {
    return this.faces.filter((table) => !table.archetype.isDropped);
  }

  /** Declares a table, or returns the one of that name. A different schema throws. */
  table<const S extends Schema>(name: string, schema: S & ReplicateOf<S>): Table<S>;
  table(name: string, schema: Schema): Table {
    if (typeof name !== 'string' || name === '') fail('INVALID_SCHEMA', `a table needs a name, got ${show(name)}`);
    const declared = checkSchema(name, schema);
    const existing = this.faces.find((table) => table.name === name && !table.archetype.isDropped);
    if (existing !== undefined) {
      const difference = describeDifference(existing.schema, declared);
      return difference === undefined
        ? existing
        : fail('SCHEMA_MISMATCH', `table '${name}' already exists, and its ${difference}`);
    }
    this.store.beginWrite();
    const table = new Table(this.store, this.store.addTable(name, declared), this.updater);
    this.faces.push(table);
    return table;
  }

  /** Whether an entity is alive. */
  has(id: number): boolean {
    return this.tableOf(id) !== undefined;
  }

  /** An entity's table, or `undefined`. */
  tableOf(id: number): Table | undefined {
    this.store.trim();
    const location = this.store.directory.find(id);
    return location === 0 ? undefined : this.faces[this.store.tableOf(clusterAt(location)).ordinal];
  }

  /** Puts an entity's centre there. A box keeps its size, and an omitted z stays as it was. */
  move(id: number, x: number, y: number, z?: number): void {
    move(this.store, id, x, y, z);
  }

  /** `move` for many entities: all of them, or none. */
  moveMany(ids: ArrayLike<number>, xs: ArrayLike<number>, ys: ArrayLike<number>, zs?: ArrayLike<number>): void {
    moveMany(this.store, ids, xs, ys, zs);
  }

  /** Removes an entity. False if there is none with that id. */
  despawn(id: number): boolean {
    return despawn(this.store, id);
  }

  /** Removes every entity and queued command. Tables, `meta`, memory and the id counter stay. */
  clear(): void {
    despawnAll(this.store);
    this.queue.truncate(0);
  }

  /** A cursor: make it once, and aim it many times. */
  query<T extends TableHandle = TableHandle>(options?: QueryOptions<T>): CursorOf<T>;
  query(options: QueryOptions = {}): CursorOf {
    return createCursor(this.store, this.faces, this.updater, options);
  }

  /** An observer, which reports what enters, leaves and changes in its view. */
  observe(options: ObserverOptions): Observer {
    this.poller ??= new Poller(this.store);
    return new Observer(this.poller, options);
  }

  /** A feed of what is spawned, changed and despawned anywhere in the world. */
  changes(options: FilterOptions = {}): ChangeFeed {
    this.poller ??= new Poller(this.store);
    return new ChangeFeed(this.poller, options);
  }

  /** Flushes the commands, then tidies the layout within a budget. Answers are right without it, only slower. */
  tick(): void {
    this.queue.flush();
    this.upkeep.run();
  }

  /**
   * Saves the entities, their layout, `meta`, the id counter and the queued commands.
   * Given an old snapshot, it overwrites and returns that one, which spares the allocation.
   */
  snapshot(reuse?: Snapshot): Snapshot {
    return this.rollback.save(reuse);
  }

  /**
   * Goes back to a snapshot, after which the same calls give the same ids and results as they did the first time.
   * Observers are not rewound: their next poll is the difference from what they last saw.
   */
  restore(snapshot: Snapshot): void {
    this.rollback.restore(snapshot);
  }

  /** 16 hexadecimal digits that sum up the entities, `meta` and the id counter, whatever the layout: a desync check. */
  hash(): string {
    return hashWorld(this.store, this.meta);
  }

  /** Counts, memory, and how many candidates queries read for each hit. */
  stats(): WorldStats {
    return statsOf(this.store);
  }

  /** Checks every invariant of the storage, and throws CORRUPT if one is broken. It reads the whole world. */
  validate(): void {
    validateStore(this.store);
  }
}
