// What `world.transaction` does. Its writes go straight to the world, so it sees them and a success costs nothing more.
// Polls and checkpoints cannot run before it ends, so nobody else learns of a write that is undone.

import { checkFunction, checkSynchronous, isAsyncFunction } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { type LogMark, UndoLog } from '../entities/undo-log.js';
import { Reserve } from '../memory/reserve.js';
import type { Store } from '../store.js';
import type { CommandQueue } from '../writes/commands/commands.js';

const UNDO_FAILED = 'a transaction could not be undone, so this world was closed';

export class Transactions {
  private readonly store: Store;
  private readonly queue: CommandQueue;
  private readonly reserve: Reserve;
  /** Ends the world, so that half of a transaction is never read or saved. */
  private readonly abandon: (reason: string) => void;

  constructor(store: Store, queue: CommandQueue, abandon: (reason: string) => void) {
    this.store = store;
    this.queue = queue;
    this.reserve = new Reserve(store.arena, store.heap);
    this.abandon = abandon;
  }

  run<Result>(callback: () => Result): Result {
    checkFunction(callback, 'transaction');
    // Whatever followed its first `await` would run outside the transaction, so it must not start.
    if (isAsyncFunction(callback)) fail('ASYNC_CALLBACK', 'the callback of transaction must not be async');
    const { store, queue } = this;
    // Deferred moves are written first, so that an undo neither takes them back nor misses a later one.
    store.clock.flushWrites();
    const outerLog = store.undoLog;
    const log = outerLog ?? new UndoLog(this.reserve);
    const mark = log.mark();
    const commands = queue.mark();
    const nextId = store.ids.next;
    let result: Result;
    store.undoLog = log;
    try {
      result = callback();
      checkSynchronous(result, 'transaction');
    } catch (error) {
      this.undo(log, mark);
      queue.rewind(commands);
      store.ids.rewindTo(nextId);
      throw error;
    } finally {
      store.undoLog = outerLog;
    }
    if (outerLog === undefined) log.commit(mark);
    return result;
  }

  private undo(log: UndoLog, mark: LogMark): void {
    const { store } = this;
    store.undoLog = undefined;
    store.isUndoing = true;
    try {
      store.arena.pastLimit(() => log.undoTo(mark));
    } catch (error) {
      this.abandon(`${UNDO_FAILED}: ${(error as Error).message}`);
      throw error;
    } finally {
      store.isUndoing = false;
    }
  }
}
