import { show } from '../../storage/base/checks.js';
import { fail } from '../../storage/base/errors.js';
import { Scratch } from '../../storage/layout/scratch.js';
import { checkSchema, type Schema } from '../../storage/schema/schema.js';
import { Updater } from '../../storage/writes/bulk/updater.js';
import { type Command, TicketQueue } from '../../storage/writes/commands/commands.js';
import type { ReplicateOf } from '../tables/schema-types.js';
import { Table } from '../tables/table.js';
import { Commands } from '../world/commands.js';
import { SpaceHandle } from '../world/space.js';
import { WorldReader } from '../world/world-reader.js';
import type { Answer, Start, WorldState } from './protocol.js';
import { SharedStore } from './shared-store.js';

const SERIALS_A_THREAD = 2 ** 23;

/** The default export of a tasks module. Each worker calls it once, before its first task. */
export type TaskSetup = (world: SharedWorld) => object;

/** A world as a worker's tasks see it: they read it in place, and write through `commands`. */
export class SharedWorld extends WorldReader {
  /** Which worker this is, from 0. */
  readonly thread: number;
  /** How many workers there are. */
  readonly threads: number;
  /**
   * These join the main thread's queue when the share ends. A spawn with no `id` returns a negative ticket in place of
   * one, which later commands of the same task may use.
   */
  readonly commands: Commands;
  /** @internal */
  declare readonly store: SharedStore;
  /** @internal */
  readonly updater: Updater;
  private readonly queue: TicketQueue;

  /** @internal */
  constructor(start: Start) {
    super(new SharedStore(start));
    this.thread = start.thread;
    this.threads = start.threads;
    this.queue = new TicketQueue(this.store);
    this.commands = new Commands(this.store, this.queue);
    this.updater = new Updater(this.store, this.queue);
    this.poller.streamCount = (start.thread + 1) * SERIALS_A_THREAD;
  }

  /** A table that the main thread has declared. Pass its schema, which must match, to get a typed table. */
  table<const S extends Schema = Schema>(name: string, schema?: S & ReplicateOf<S>): Table<S>;
  table(name: string, schema?: Schema): Table {
    const table = this.findTable(name, schema && checkSchema(name, schema));
    return (
      table ?? fail('INVALID_SCHEMA', `there is no table ${show(name)}; only the world's own thread can declare one`)
    );
  }

  /** A space that the main thread has declared. */
  space(name: string): SpaceHandle {
    const space = this.store.spaces.named(name);
    if (space !== undefined && !space.isHidden) return SpaceHandle.of(this.store, space);
    return fail('NO_SUCH_SPACE', `there is no space ${show(name)}; only the world's own thread can declare one`);
  }

  /** @internal */
  async whileOpen(state: WorldState, work: () => unknown): Promise<Answer> {
    const { store, publicTables, queue } = this;
    try {
      store.open(state);
      for (const { ordinal } of state.changedTables) {
        publicTables[ordinal] ??= new Table(this, store.tables[ordinal]);
        publicTables[ordinal].setArchetype(store.tables[ordinal]);
      }
      const result = await work();
      const { scratchF64 } = store.arena;
      const commands: Command[] = [];
      queue.copyTo(commands);
      return { result, commands, candidates: scratchF64[Scratch.candidates / 2], hits: scratchF64[Scratch.hits / 2] };
    } finally {
      queue.truncate(0);
      store.close();
    }
  }
}
