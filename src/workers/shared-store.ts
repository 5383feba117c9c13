// A worker's `Store`, on the main thread's memory. Between jobs the main thread may be writing, even to this thread's
// scratch area, so every view of the memory is then replaced by one that throws. Hot paths therefore need no check.

import { fail } from '../../storage/base/errors.js';
import { Clock } from '../../storage/entities/clock.js';
import { History } from '../../storage/history/history.js';
import { Arena } from '../../storage/memory/arena.js';
import { Archetype } from '../../storage/schema/archetype.js';
import { MAIN_SPACE_ID, Space } from '../../storage/space/space.js';
import { Store } from '../../storage/store.js';
import { addGhostTables } from '../../storage/writes/ghosts.js';
import { LandGuest } from '../worker-paging/land-guest.js';
import type { PinReport } from '../worker-paging/protocol.js';
import type { SentSpace, Start, WorldState } from './protocol.js';

/**
 * The time between jobs. It matches no time that a cursor or observer has cached, so they call `read`, which throws.
 */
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
  /** What the last job left for the owner of a persistent world to keep in memory. */
  pins: PinReport | undefined = undefined;
  private readonly land: LandGuest | undefined;
  private aliveElsewhere: Float64Array | undefined = undefined;
  /** The arena's real views and kernels, kept here between jobs. */
  private withheld: Partial<Arena> = {};
  /** Dropped ones too, for as long as a cursor or an observer holds them, since a restore may bring them back. */
  private readonly knownSpaces = new Map<number, WeakRef<Space>>();

  constructor({ cellSize, maxBytes, memory, land }: Start) {
    super(new Arena(cellSize, maxBytes, memory), new SharedClock());
    this.lockedBecause = 'a worker can only read; queue the write with world.commands';
    this.land = land && new LandGuest(this, land);
    this.close();
  }

  open(state: WorldState): void {
    const { time, byteLength, scratch, changedTables, records, ghostRecords, spaces, tracks, land } = state;
    const { arena, heap, tables } = this;
    Object.assign(arena, this.withheld);
    Object.assign(this.clock, time);
    History.of(this).tracks = tracks;
    this.aliveElsewhere = state.aliveElsewhere;
    arena.catchUp(byteLength);
    if (land !== undefined) arena.catchUp(this.land?.enter(land) ?? 0);
    arena.useScratch(scratch);
    // The main thread uses this memory between shares.
    arena.scratchI32.fill(0);
    for (const { name, schema, ordinal, isDropped } of changedTables) {
      if (!isDropped || ordinal === tables.length)
        tables[ordinal] = new Archetype(name, schema, ordinal, records[ordinal], arena, heap);
      tables[ordinal].isDropped = isDropped;
    }
    for (const table of tables)
      if (table.record !== records[table.ordinal]) table.bind(records[table.ordinal], arena, heap);
    if (ghostRecords.length === 0) this.ghostTables.length = 0;
    else if (ghostRecords[0] !== this.ghostTables[0]?.record) addGhostTables(this, ghostRecords);
    if (spaces === undefined) return;
    for (const [id, held] of this.knownSpaces) if (held.deref() === undefined) this.knownSpaces.delete(id);
    this.spaces.restore(new Map(spaces.map((sent) => [this.spaceFor(sent), this.spaces.gridAt(sent.record)])));
  }

  override isAliveElsewhere(id: number): boolean {
    return this.aliveElsewhere?.includes(id) === true;
  }

  /** This thread's object for a space, which may have been dropped. */
  spaceFor({ id, name }: SentSpace): Space {
    if (id === MAIN_SPACE_ID) return this.spaces.main;
    const space = this.knownSpaces.get(id)?.deref() ?? new Space(id, name, this.spaces.emptyGrid);
    this.knownSpaces.set(id, new WeakRef(space));
    return space;
  }

  close(): void {
    const { arena, clock } = this;
    clock.notifyWatchers();
    this.pins = this.land?.leave();
    clock.now = CLOSED;
    clock.reshuffledAt = 0;
    this.withheld = arena.withhold(refuse);
  }
}
