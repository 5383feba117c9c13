// A worker's `Store`, on the owner's memory. Between jobs the owner may be writing, even to this thread's scratch
// area, so every view of the memory is then swapped for a stand-in that throws. The hot paths need no check of their own.

import { fail } from '../../storage/base/errors.js';
import { Clock } from '../../storage/entities/clock.js';
import { Arena } from '../../storage/memory/arena.js';
import { Archetype } from '../../storage/schema/archetype.js';
import { Store } from '../../storage/store.js';
import type { Start, WorldState } from './protocol.js';

/** No cursor or observer has ever looked at this time, so each of them asks the clock before it goes on. */
const CLOSED = -2;

function refuse(): never {
  return fail('NOT_SHARED', 'a worker can use the world only while one of its tasks is running, inside world.share()');
}

class SharedClock extends Clock {
  override read(): number {
    return this.now === CLOSED ? refuse() : this.now;
  }
}

export class SharedStore extends Store {
  /** The arena's views and kernels, while it has the stand-in. */
  private withheld: Partial<Arena> = {};

  constructor({ cellSize, maxBytes, memory }: Start) {
    super(new Arena(cellSize, maxBytes, memory), new SharedClock());
    this.lockedBecause = 'a worker can only read; queue the write with world.commands';
    this.close();
  }

  open({ time, byteLength, scratch, newTables, records }: WorldState): void {
    const { arena, heap, tables } = this;
    Object.assign(arena, this.withheld);
    Object.assign(this.clock, time);
    arena.catchUp(byteLength);
    arena.useScratch(scratch);
    // The owner uses this memory between shares.
    arena.scratchI32.fill(0);
    for (const { name, schema } of newTables) {
      tables.push(new Archetype(name, schema, tables.length, records[tables.length], arena, heap));
    }
    for (const table of tables)
      if (table.record !== records[table.ordinal]) table.bind(records[table.ordinal], arena, heap);
  }

  close(): void {
    const { arena, clock } = this;
    clock.notifyWatchers();
    clock.now = CLOSED;
    clock.reshuffledAt = 0;
    this.withheld = arena.withhold(refuse);
  }
}
