import { show } from '../../storage/base/checks.js';
import { fail } from '../../storage/base/errors.js';
import { History } from '../../storage/history/history.js';
import { Arena } from '../../storage/memory/arena.js';
import { Meta } from '../../storage/meta/meta.js';
import { hashWorld } from '../../storage/rollback/hash.js';
import { Rollback, type Snapshot } from '../../storage/rollback/snapshot.js';
import { checkPrecision, checkSchema, type Schema } from '../../storage/schema/schema.js';
import { Store } from '../../storage/store.js';
import { Transactions } from '../../storage/transactions/transactions.js';
import { validateStore } from '../../storage/validation/validate.js';
import { Updater } from '../../storage/writes/bulk/updater.js';
import { CommandQueue } from '../../storage/writes/commands/commands.js';
import { despawn, despawnAll } from '../../storage/writes/lifecycle.js';
import { moveMany } from '../../storage/writes/move-many.js';
import { park, parkIn, unpark } from '../../storage/writes/parking.js';
import { declareSpace, teleport } from '../../storage/writes/space-changes.js';
import { Upkeep } from '../../storage/writes/upkeep.js';
import type { EmitTarget } from '../observers/event-router.js';
import type { ReplicateOf } from '../tables/schema-types.js';
import { Table } from '../tables/table.js';
import { Commands } from './commands.js';
import { Sharing } from './share.js';
import { checkSpaceName, checkTeleportTarget, SpaceHandle, type TeleportTarget } from './space.js';
import { statsOf, type WorldStats } from './stats.js';
import { checkWorldOptions, type WorldOptions } from './world-options.js';
import { WorldReader } from './world-reader.js';

/** A spatial database in memory. It has no bounds to declare, and every call is synchronous. */
export class World extends WorldReader {
  /** Writes to apply later, which is the way to write from inside `update`. */
  readonly commands: Commands;
  /** Plain data by string key, kept with the entities. */
  readonly meta: Meta;
  /** @internal */
  readonly queue: CommandQueue;
  /** @internal */
  readonly updater: Updater;
  /** @internal */
  readonly sharing: Sharing;
  /** @internal */
  readonly history = History.of(this.store);
  private readonly upkeep: Upkeep;
  private readonly rollback: Rollback;
  private readonly transactions: Transactions;
  /** Set once the world has ended. */
  private refuse: (() => never) | undefined = undefined;

  constructor(options: WorldOptions = {}) {
    const { cellSize, maxBytes, firstId, repair } = checkWorldOptions(options);
    super(new Store(new Arena(cellSize, maxBytes)));
    this.store.ids.markIssued(firstId - 1);
    this.queue = new CommandQueue(this.store);
    this.commands = new Commands(this.store, this.queue);
    this.meta = new Meta(this.store);
    this.updater = new Updater(this.store, this.queue);
    this.sharing = new Sharing(this.store, this.queue);
    this.upkeep = new Upkeep(this.store, repair);
    this.rollback = new Rollback(this.store, this.queue, this.meta, this.upkeep);
    this.transactions = new Transactions(this.store, this.queue, (reason) => this.abandon(reason));
  }

  /** The id that the next spawn gets, unless it brings its own. No id from here up has ever been in use. */
  get nextId(): number {
    return this.store.ids.next;
  }

  /** Declares a table, or returns the one of that name. A different schema throws. */
  table<const S extends Schema>(name: string, schema: S & ReplicateOf<S>): Table<S>;
  table(name: string, schema: Schema): Table {
    if (typeof name !== 'string' || name === '') fail('INVALID_SCHEMA', `a table needs a name, got ${show(name)}`);
    const declared = checkSchema(name, schema);
    const existing = this.findTable(name, declared);
    if (existing !== undefined) return existing;
    checkPrecision(name, declared, this.cellSize);
    this.store.checkNoTransaction('declaring a table');
    this.store.checkNoRealm('declaring a table', 'SCHEMA_MISMATCH');
    this.store.beginWrite();
    const table = new Table(this, this.store.addTable(name, declared));
    this.publicTables.push(table);
    this.history.followTables();
    return table;
  }

  /** Declares a space, or returns the one of that name. Calls that name none use 'main'. */
  space(name: string): SpaceHandle {
    this.checkOpen();
    checkSpaceName(name);
    return SpaceHandle.of(this.store, declareSpace(this.store, name));
  }

  /** Moves an entity's centre to a position. A box keeps its size, and an omitted z stays as it was. */
  move(id: number, x: number, y: number, z?: number): void {
    this.store.checkOwned(id);
    this.queue.moves.move(id, x, y, z);
  }

  /** `move` as one jump, which may go to another space. Neither clients nor history interpolate across it. */
  teleport(id: number, target: TeleportTarget): void {
    const { x, y, z } = target ?? {};
    this.store.checkOwned(id);
    teleport(this.store, id, checkTeleportTarget(this.store, target, 'teleport'), x, y, z);
  }

  /** `move` for many entities: all of them, or none. */
  moveMany(ids: ArrayLike<number>, xs: ArrayLike<number>, ys: ArrayLike<number>, zs?: ArrayLike<number>): void {
    moveMany(this.store, ids, xs, ys, zs);
  }

  /**
   * Takes an entity out of its space, as at logout. It keeps its id and values, and can still be read, written and found.
   * Queries, observers, `update` and `advance` pass over it. False if it was parked already.
   */
  park(id: number): boolean {
    return park(this.store, id);
  }

  /** @internal For `import`, since the space that an entity returns to may have been dropped. */
  parkIn(id: number, spaceName: string): void {
    parkIn(this.store, id, spaceName);
  }

  /** Puts a parked entity back where it was. False if it was not parked. */
  unpark(id: number): boolean {
    return unpark(this.store, id);
  }

  /** Removes an entity. False if there is none with that id. */
  despawn(id: number): boolean {
    this.store.checkOwned(id);
    return despawn(this.store, id);
  }

  /** Sends an event with plain data in the next packets of the observers that `target` names. */
  emit(target: EmitTarget, name: string, data?: unknown): void {
    this.checkOpen();
    this.router.emit(target, name, data);
  }

  /**
   * Runs `callback` and returns its result. If it throws, its writes to entities and `meta`, its commands and its events
   * are undone. Transactions nest. Ticks, polls and changes of schema are refused inside one.
   */
  transaction<Result>(callback: () => Result): Result {
    this.checkOpen();
    return this.transactions.run(callback);
  }

  /** Removes every entity and queued command. Tables, spaces, `meta`, memory and the id counter stay. */
  clear(): void {
    const { store } = this;
    store.beginWrite();
    store.realm?.beforeClear();
    if (store.undoLog === undefined) this.removeEntities();
    else for (const table of store.tables) this.clearTable(table);
    this.queue.truncate(0);
  }

  /** Flushes the commands, then tidies the layout within a budget. Without it, queries stay correct but slow down. */
  tick(): void {
    this.store.checkNoTransaction('tick');
    this.queue.flush();
    this.store.realm?.exchange();
    this.router.route();
    this.history.record();
    this.upkeep.run();
    this.store.countTick();
    this.history.endTick();
    this.store.realm?.afterTick();
  }

  /**
   * Saves the entities, their layout, `meta`, the id counter and the queued commands. Given an old snapshot, it
   * overwrites and returns that one, which avoids an allocation.
   */
  snapshot(reuse?: Snapshot): Snapshot {
    const snapshot = this.rollback.save(reuse);
    this.history.save(snapshot);
    return snapshot;
  }

  /**
   * Goes back to a snapshot, after which the same calls give the same ids and results as they did the first time.
   * Observers are not rewound: their next poll is the difference from what they last saw.
   */
  restore(snapshot: Snapshot): void {
    this.rollback.restore(snapshot);
    this.history.restore(snapshot);
  }

  /** A desync check: 16 hexadecimal digits that hash the entities, `meta` and the id counter, but not the layout. */
  hash(): string {
    return hashWorld(this.store, this.meta);
  }

  /**
   * Lets the threads of `hinterland/workers` read the world while `callback` runs. Writes throw until the promise
   * settles, which is only when every worker has finished; their commands are then queued. If any failed, none are.
   */
  share<Result>(callback: () => Result): Promise<Awaited<Result>> {
    return this.sharing.share(callback);
  }

  /** Ends an in-memory world, stops its workers and gives up its memory. Any later use throws CLOSED. */
  dispose(): void {
    if (this.refuse !== undefined) return;
    if (this.store.isPersistent) fail('UNSUPPORTED', 'dispose() is for in-memory worlds; await close() instead');
    this.store.checkNoTransaction('dispose');
    this.abandon('this world has been disposed of');
  }

  /** @internal Makes every later call throw CLOSED. */
  protected abandon(reason: string): void {
    if (this.refuse !== undefined) return;
    const refuse = (): never => fail('CLOSED', reason);
    this.store.dispose(refuse);
    this.store.realm?.close();
    this.queue.truncate(0);
    this.refuse = refuse;
  }

  /** @internal All at once, in a way that cannot be undone. */
  protected removeEntities(): void {
    despawnAll(this.store);
  }

  /** @internal */
  protected override checkOpen(): void {
    this.refuse?.();
  }

  /** Counts, memory, and how many candidates queries read for each hit. */
  stats(): WorldStats {
    return statsOf(this);
  }

  /** Checks every invariant of the storage, and throws CORRUPT if one is broken. It reads the whole world. */
  validate(): void {
    validateStore(this.store);
  }
}
