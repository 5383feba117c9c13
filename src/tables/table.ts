import type { NumericColumn, UpdateBatch } from '../../query/cursor/cursor-types.js';
import { IdList } from '../../query/results/id-list.js';
import { checkOptions, show } from '../../storage/base/checks.js';
import { fail } from '../../storage/base/errors.js';
import type { Values } from '../../storage/entities/row.js';
import { readEntity, readField } from '../../storage/entities/values.js';
import { Cluster } from '../../storage/layout/clusters.js';
import { clusterAt, laneAt } from '../../storage/layout/lanes.js';
import { lookupOn } from '../../storage/lookups/lookup.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import type { FullSchema, Schema } from '../../storage/schema/schema.js';
import type { Space, SpaceRef } from '../../storage/space/space.js';
import type { Store } from '../../storage/store.js';
import { spawnMany } from '../../storage/writes/bulk/spawn-many.js';
import type { Updater } from '../../storage/writes/bulk/updater.js';
import { set } from '../../storage/writes/edits.js';
import { spawn } from '../../storage/writes/lifecycle.js';
import type { Columns, Entity, LookupField, LookupValue, SpawnColumns, SpawnValues } from './schema-types.js';

/** Any table, whatever its schema. */
export interface TableHandle<S extends Schema = Schema> {
  readonly name: string;
  readonly schema: S;
}

/**
 * The entity type of a table. Methods that infer it from `this` can be called on a union of tables, and accept the
 * columns that those tables share.
 */
export type EntityOf<Tables> = Tables extends Table<infer S> ? Entity<S> : never;
export type Shared<Rows> = Pick<Rows, keyof Rows>;

/** The options of `spawn` and `spawnMany`. */
export interface SpawnOptions {
  /** 'main' by default. */
  readonly space?: SpaceRef;
}

/** @internal What a table needs of its world. */
interface TableOwner {
  readonly store: Store;
  readonly updater: Updater;
  clearTable(table: Archetype): void;
}

/** The entities of one archetype. `world.table` makes it. */
export class Table<S extends Schema = Schema> implements Iterable<number> {
  /** As it was declared. */
  readonly name: string;
  /** As it was declared, with the defaults filled in. */
  readonly schema: S & FullSchema;
  /** @internal */
  readonly archetype: Archetype;
  /** @internal */
  readonly store: Store;
  private readonly world: TableOwner;

  /** @internal */
  constructor(world: TableOwner, archetype: Archetype) {
    this.name = archetype.name;
    this.schema = archetype.schema as S & FullSchema;
    this.archetype = archetype;
    this.store = world.store;
    this.world = world;
  }

  /** @internal Switches to the table's new schema after a migration. */
  setArchetype(archetype: Archetype): void {
    Object.assign(this, { archetype, schema: archetype.schema });
  }

  /** How many entities it has. */
  get size(): number {
    this.store.eviction?.checkOpen();
    return this.store.sizeOf(this.archetype);
  }

  /** Adds an entity and returns its id. */
  spawn(values: SpawnValues<S>, options?: SpawnOptions): number {
    const space = spaceToSpawnIn(this.store, options, 'spawn');
    this.store.row.putAll(this.archetype, values as Values);
    space.checkAlive();
    return spawn(this.store, this.archetype, space);
  }

  /** Adds many entities, all or none, and returns their ids. Each column is a list, or one value for all. */
  spawnMany(columns: SpawnColumns<S>, options?: SpawnOptions): Float64Array {
    return spawnMany(this.store, this.archetype, columns as Values, spaceToSpawnIn(this.store, options, 'spawnMany'));
  }

  /** A copy of an entity, or `undefined` if this table has none with that id. */
  get(id: number): Entity<S> | undefined;
  /** One value of an entity, or `undefined` if this table has none with that id. */
  get<K extends keyof Entity<S> & string>(id: number, field: K): Entity<S>[K] | undefined;
  /** The same, on one of several tables. */
  get<Self, K extends keyof EntityOf<Self>>(this: Self & Table, id: number, field: K): EntityOf<Self>[K] | undefined;
  get(id: number, field?: string): unknown {
    const location = this.locate(id);
    if (field === undefined) return location === 0 ? undefined : readEntity(this.store, this.archetype, id, location);
    if (field === 'id') return location === 0 ? undefined : id;
    const column = this.archetype.column(field);
    return location === 0 ? undefined : readField(this.store, clusterAt(location), laneAt(location), column);
  }

  /** Writes some of an entity's values, geometry and `category` included. */
  set(id: number, values: Partial<Entity<S>>): void;
  /** Writes one value. */
  set<K extends keyof Columns<S> & string>(id: number, field: K, value: Columns<S>[K]): void;
  /** The same, on one of several tables. */
  set<Self, K extends Exclude<keyof EntityOf<Self>, 'id'>>(
    this: Self & Table,
    id: number,
    field: K,
    value: EntityOf<Self>[K],
  ): void;
  /** The same, for some of the values that they share. */
  set<Self>(this: Self & Table, id: number, values: Partial<Shared<EntityOf<Self>>>): void;
  set(id: number, fieldOrValues: unknown, value?: unknown): void {
    const { store, archetype } = this;
    store.checkOwned(id);
    if (typeof fieldOrValues === 'string') {
      store.row.clear();
      store.row.put(archetype, archetype.column(fieldOrValues), value);
    } else store.row.putAll(archetype, fieldOrValues as Values);
    set(
      store,
      archetype,
      id,
      this.locate(id) || fail('NO_SUCH_ENTITY', `table '${this.name}' has no entity ${show(id)}`),
    );
  }

  /** The id of the entity with this value in a `unique` or `index` field, or `undefined`. Of several, the lowest. */
  find<K extends LookupField<S>>(field: K, value: LookupValue<S, K>): number | undefined {
    return lookupOn(this.store, this.archetype, field)?.findFirst(value);
  }

  /** The ids of all such entities, ascending. */
  findAll<K extends LookupField<S>>(field: K, value: LookupValue<S, K>): number[] {
    return lookupOn(this.store, this.archetype, field)?.find(value, Infinity) ?? [];
  }

  /**
   * The bulk write. Passes `callback` the columns as `Float64Array`s, batch by batch, visiting each entity once; then
   * finds what changed, checks it and updates the index. The callback may read, query and queue `commands`. A bad value
   * or a throw discards that batch, with its commands, and leaves the earlier ones applied.
   */
  update<Self, const Column extends NumericColumn<EntityOf<Self>>>(
    this: Self & Table,
    columns: readonly Column[],
    callback: (batch: UpdateBatch<Column>) => void,
  ): void {
    this.world.updater.updateTable(this.archetype, columns, callback);
  }

  /**
   * Moves every entity by its velocity fields, in place: `advance({ x: 'vx', y: 'vy' }, dt)` is exactly
   * `x[i] += vx[i] * dt`, and the same for y, in `update`. Both sides of a box move.
   */
  advance<Self>(
    this: Self & Table,
    velocities: Readonly<Partial<Record<'x' | 'y' | 'z', NumericColumn<EntityOf<Self>>>>>,
    dt: number,
  ): void {
    this.world.updater.advance(this.archetype, velocities, dt);
  }

  /** Despawns all of its entities. Queued commands stay queued, so a queued spawn still happens. */
  clear(): void {
    this.world.clearTable(this.archetype);
  }

  /** The ids, ascending. An entity that is despawned meanwhile is skipped, and one that is spawned is not added. */
  *[Symbol.iterator](): IterableIterator<number> {
    const { store } = this;
    const list = new IdList();
    const listedAt = store.clock.read();
    store.forEachPart(this.archetype, (clusters) => {
      const { i32 } = store.arena;
      for (const cluster of clusters)
        list.pushLanes(store.arena, cluster, i32[cluster + Cluster.occupancyLow], i32[cluster + Cluster.occupancyHigh]);
    });
    list.sort();
    for (let index = 0; index < list.length; index++) {
      const id = list.ids[index];
      if (
        store.clock.now === listedAt ||
        (this.locate(id) !== 0 && !store.isGhost(id) && store.findSurvivor(id, listedAt) !== 0)
      )
        yield id;
    }
  }

  private locate(id: number): number {
    this.store.trim();
    const location = this.store.directory.find(id);
    return location !== 0 && this.store.tableOf(clusterAt(location)).original === this.archetype ? location : 0;
  }
}

/** @internal A number in place of the options is ignored, so that `rows.map(table.spawn, table)` works. */
export function spaceToSpawnIn(store: Store, options: SpawnOptions | undefined, call: string): Space {
  if (options === undefined || typeof options === 'number') return store.spaces.main;
  checkOptions(options, ['space'], call);
  return store.spaces.resolve(options.space, call);
}

/** @internal */
export function archetypeOf(store: Store, table: TableHandle, what: string): Archetype {
  if (table instanceof Table && table.store === store) return table.archetype;
  return fail('INVALID_OPTION', `${what} needs a table of this world, got ${show(table?.name ?? table)}`);
}

/** @internal */
export function archetypesOf(store: Store, tables: readonly TableHandle[] | undefined): Archetype[] | undefined {
  if (tables === undefined) return undefined;
  if (!Array.isArray(tables)) fail('INVALID_OPTION', `tables must be an array of tables, got ${show(tables)}`);
  return tables.map((table) => archetypeOf(store, table, 'the tables option'));
}
