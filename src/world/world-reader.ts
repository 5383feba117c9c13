import { Poller } from '../../query/interest/poller.js';
import { fail } from '../../storage/base/errors.js';
import { clusterAt } from '../../storage/layout/lanes.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import { describeDifference, type FullSchema } from '../../storage/schema/schema.js';
import type { Store } from '../../storage/store.js';
import type { Updater } from '../../storage/writes/bulk/updater.js';
import { despawnTable } from '../../storage/writes/lifecycle.js';
import { ChangeFeed } from '../observers/change-feed.js';
import { encodeAll } from '../observers/encode-all.js';
import { EventRouter } from '../observers/event-router.js';
import { Observer } from '../observers/observer.js';
import type { ObserverOptions } from '../observers/observer-options.js';
import { type CursorOf, createCursor, type FilterOptions, type QueryOptions } from '../tables/query-options.js';
import type { Table, TableHandle } from '../tables/table.js';
import { SpaceHandle } from './space.js';

/** The calls that only read a world. They are the same on its own thread and on a worker. */
export abstract class WorldReader {
  /** The width of a grid cell. */
  readonly cellSize: number;
  /** @internal */
  readonly store: Store;
  /** @internal */
  abstract readonly updater: Updater;
  /** @internal By ordinal. */
  readonly publicTables: Table[] = [];
  /** @internal */
  readonly router: EventRouter;
  private ownPoller: Poller | undefined = undefined;

  /** @internal */
  constructor(store: Store) {
    this.cellSize = store.arena.cellSize;
    this.store = store;
    this.router = new EventRouter(store);
  }

  /** How many entities there are. */
  get size(): number {
    return this.store.size - this.store.ghostCount;
  }

  /** How many times `tick()` has run since the world was made or opened. `restore` takes it back. */
  get ticks(): number {
    this.checkOpen();
    return this.store.ticks;
  }

  /** The tables, in the order in which they were declared. */
  get tables(): Table[] {
    this.checkOpen();
    return this.publicTables.filter((table) => !table.archetype.isDropped);
  }

  /** The spaces, in the order in which they were declared. The first is 'main'. */
  get spaces(): SpaceHandle[] {
    this.checkOpen();
    return this.store.spaces.all.filter(({ isHidden }) => !isHidden).map((space) => SpaceHandle.of(this.store, space));
  }

  /** @internal The observers that have not been disposed of or dropped, for the viewer. */
  listObservers(): Observer[] {
    const observers: Observer[] = [];
    this.router.forEachListener(({ owner }) => observers.push(owner as Observer));
    return observers;
  }

  /** @internal */
  get poller(): Poller {
    this.ownPoller ??= new Poller(this.store);
    return this.ownPoller;
  }

  /** Whether an entity is alive. */
  has(id: number): boolean {
    return this.tableOf(id) !== undefined;
  }

  /** An entity's table, or `undefined`. */
  tableOf(id: number): Table | undefined {
    this.store.trim();
    const location = this.store.directory.find(id);
    return location === 0 ? undefined : this.publicTables[this.store.tableOf(clusterAt(location)).ordinal];
  }

  /** An entity's space, or `undefined` if it is dead or has no place. */
  spaceOf(id: number): SpaceHandle | undefined {
    this.store.trim();
    const location = this.store.directory.find(id);
    const space = location === 0 ? undefined : this.store.spaces.of(clusterAt(location));
    return space === undefined || space.isHidden ? undefined : SpaceHandle.of(this.store, space);
  }

  /** Creates a cursor, which can be reused for any number of queries. */
  query<T extends TableHandle = TableHandle>(options?: QueryOptions<T>): CursorOf<T>;
  query(options: QueryOptions = {}): CursorOf {
    this.checkOpen();
    return createCursor(this.store, this.publicTables, this.updater, options);
  }

  /** An observer, which reports what enters, leaves and changes in its view. */
  observe(options: ObserverOptions): Observer {
    this.checkOpen();
    return new Observer(this.poller, options, this.router);
  }

  /** The packets of these observers, in order, as views of one new buffer. Send a view, never its `buffer`. */
  encode(observers: Iterable<Observer>): Uint8Array<ArrayBuffer>[] {
    this.checkOpen();
    return encodeAll(this.poller, this.router, observers);
  }

  /** A feed of what is spawned, changed and despawned anywhere in the world. */
  changes(options: FilterOptions = {}): ChangeFeed {
    this.checkOpen();
    return new ChangeFeed(this.poller, options);
  }

  /** @internal For the calls that do not touch the world's memory, and so would not notice that it is gone. */
  protected checkOpen(): void {}

  /** @internal What `Table.clear` does. */
  clearTable(table: Archetype): void {
    despawnTable(this.store, table);
  }

  /** @internal The table of that name, if there is one. Throws if it has another schema. */
  findTable(name: string, declared?: FullSchema): Table | undefined {
    const existing = this.tables.find((table) => table.name === name);
    const difference = existing && declared && describeDifference(existing.schema, declared);
    return difference ? fail('SCHEMA_MISMATCH', `table '${name}' already exists, and its ${difference}`) : existing;
  }
}
