// A worker's end: it makes the worker's store persistent, with the owner in the place of the files.

import { saveLookupsIn } from '../../storage/lookups/lookup.js';
import type { Store } from '../../storage/store.js';
import { OwnerLine } from './owner-line.js';
import type { LandStart, LandState, PinReport } from './protocol.js';
import { RemoteEviction } from './remote-eviction.js';
import { RemoteLand } from './remote-land.js';
import { RemoteNodes } from './remote-lookups.js';

export class LandGuest {
  private readonly owner: OwnerLine;
  private readonly land: RemoteLand;
  private readonly eviction: RemoteEviction;

  constructor(store: Store, start: LandStart) {
    this.owner = new OwnerLine(store, start);
    this.land = new RemoteLand(store, this.owner);
    this.eviction = new RemoteEviction(store, this.owner);
    store.makePersistent(this.land, this.eviction);
    store.directory.loadCold = (id) => this.land.loadEntity(id);
    saveLookupsIn(store, { nodesOf: (table, field) => new RemoteNodes(this.owner, store.clock, table, field) });
  }

  /** Call it before a job reads the arena. Returns the least that the arena's length now is, in bytes. */
  enter(state: LandState): number {
    this.land.beginJob(state);
    this.eviction.beginJob(state);
    return this.owner.gate.enter();
  }

  /** Call it once the job has stopped reading. */
  leave(): PinReport {
    this.owner.gate.leave();
    return this.eviction.report();
  }
}
