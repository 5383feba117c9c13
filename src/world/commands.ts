import { fail } from '../../storage/base/errors.js';
import type { Values } from '../../storage/entities/row.js';
import type { FieldValue } from '../../storage/entities/values.js';
import type { Schema } from '../../storage/schema/schema.js';
import type { Store } from '../../storage/store.js';
import type { CommandQueue } from '../../storage/writes/commands/commands.js';
import { checkSpawnSpace } from '../../storage/writes/placeless.js';
import type { Columns, Entity, SpawnValues } from '../tables/schema-types.js';
import {
  archetypeOf,
  type EntityOf,
  type Shared,
  type SpawnOptions,
  spaceToSpawnIn,
  type Table,
  type TableHandle,
} from '../tables/table.js';
import { checkTeleportTarget, type TeleportTarget } from './space.js';

/** Writes that are checked now and applied, in order, by `flush()` or `tick()`. One whose entity has died is dropped. */
export class Commands {
  private readonly store: Store;
  private readonly queue: CommandQueue;

  /** @internal */
  constructor(store: Store, queue: CommandQueue) {
    this.store = store;
    this.queue = queue;
  }

  /** How many commands are queued. */
  get size(): number {
    return this.queue.length;
  }

  /** Queues a spawn and returns the id that the entity will have. Later commands may use it. */
  spawn<S extends Schema>(table: Table<S>, values: NoInfer<SpawnValues<S>>, options?: SpawnOptions): number {
    const space = spaceToSpawnIn(this.store, options, 'commands.spawn');
    const archetype = archetypeOf(this.store, table, 'commands.spawn');
    checkSpawnSpace(this.store, archetype, space);
    return this.queue.spawn(archetype, values as Values, space.id);
  }

  /** Queues `world.move`. */
  move(id: number, x: number, y: number, z?: number): void {
    this.queue.move(id, x, y, z);
  }

  /** Queues `world.teleport`. */
  teleport(id: number, target: TeleportTarget): void {
    this.queue.teleport(id, checkTeleportTarget(this.store, target, 'commands.teleport'), target.x, target.y, target.z);
  }

  /** Queues `table.set`. */
  set(id: number, values: Readonly<Record<string, FieldValue | undefined>>): void;
  /** Queues `table.set` of one value. */
  set(id: number, field: string, value: FieldValue): void;
  /** Queues `table.set`, with the names and types checked by the compiler. */
  set<S extends Schema>(table: Table<S>, id: number, values: NoInfer<Partial<Entity<S>>>): void;
  /** Queues `table.set` of one value, with its name and type checked by the compiler. */
  set<S extends Schema, K extends keyof Columns<S> & string>(
    table: Table<S>,
    id: number,
    field: K,
    value: NoInfer<Columns<S>[K]>,
  ): void;
  /** The same, on one of several tables. */
  set<Self, K extends Exclude<keyof EntityOf<Self>, 'id'>>(
    table: Self & Table,
    id: number,
    field: K,
    value: NoInfer<EntityOf<Self>[K]>,
  ): void;
  /** The same, for some of the values that they share. */
  set<Self>(table: Self & Table, id: number, values: NoInfer<Partial<Shared<EntityOf<Self>>>>): void;
  set(...given: unknown[]): void {
    const table =
      typeof given[0] === 'object' ? archetypeOf(this.store, given.shift() as TableHandle, 'commands.set') : undefined;
    const [id, fieldOrValues, value] = given;
    if (typeof fieldOrValues !== 'string') this.queue.set(id as number, fieldOrValues as Values, table);
    else if (value === undefined) fail('INVALID_VALUE', `commands.set: ${fieldOrValues} needs a value, got undefined`);
    else this.queue.set(id as number, { [fieldOrValues]: value }, table);
  }

  /** Queues `world.park`. */
  park(id: number): void {
    this.queue.parkOrUnpark('park', id);
  }

  /** Queues `world.unpark`. */
  unpark(id: number): void {
    this.queue.parkOrUnpark('unpark', id);
  }

  /** Queues `world.despawn`. */
  despawn(id: number): void {
    this.queue.despawn(id);
  }

  /** Applies the queued commands. If one throws, those after it stay queued. */
  flush(): void {
    this.queue.flush();
  }
}
