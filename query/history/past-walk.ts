// The state of a cursor that is aimed at a past tick. An area is searched whole at its first drain; `nearest` and
// `ray` are searched in growing batches. After a write, each hit is checked again as it is taken.

import { fail } from '../../storage/base/errors.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import type { Store } from '../../storage/store.js';
import { Cursor } from '../cursor/cursor.js';
import type { Metric } from '../search/metric.js';
import type { Filter } from '../shapes/filter.js';
import type { RoundedBox } from '../shapes/rounded-box.js';
import type { PastBody } from './past-body.js';
import { PastSearch } from './past-search.js';
import type { Probe } from './probes.js';

const GROWTH = 4;
/** Up to this k, one search finds everything. */
const EAGER_K = 1024;
const NO_ROOM = new Float64Array(0);

/** An aim, in the forms that a walk in the past needs. */
export interface PastAim {
  /** A hit matches any of these. Only `circles` has more than one. */
  readonly probes: readonly Probe[];
  /** What `closest` measures from, if the aim has one centre. */
  readonly center: RoundedBox | undefined;
  /** Measures `distance` for the aims that have one. */
  readonly metric: Metric | undefined;
  /** For `nearest` and `ray`: aims the walk's ordinary cursor at everything within a distance. */
  readonly aimPresent: ((maxDistance: number) => void) | undefined;
}

export class PastWalk {
  readonly store: Store;
  /** Finds the hits that have not moved. It is aimed first, and so checks the arguments of each aim. */
  readonly present: Cursor<Archetype>;
  aim!: PastAim;
  private readonly filter: Filter;
  private readonly search: PastSearch;
  /** The next of `search.found` to take. */
  private next = 0;
  /** How many more hits may be taken, and how many have been. */
  private remaining = 0.5;
  private taken = 0;
  private maxDistance = 0.5;
  /** The distance of the last hit that was taken. */
  private reached = 0.5;
  private isExhausted = true;
  /** The clock's time at the last drain, and at the last search. */
  private checkedAt = 0;
  private searchedAt = 0;

  constructor(store: Store, filter: Filter) {
    this.store = store;
    this.filter = filter;
    this.present = new Cursor(store, filter, false, store.tables, undefined);
    this.search = new PastSearch(store, filter);
  }

  /** Throws unless the history reaches back to the tick. Of the cursor's tables, the shortest history counts. */
  checkTick(tick: number): void {
    const { store, filter } = this;
    let shortestOwn = Infinity;
    let longest = 0;
    for (const { ordinal } of this.search.history.tracks) {
      const table = store.tables[ordinal];
      if (filter.hasTable(table)) shortestOwn = Math.min(shortestOwn, table.schema.history);
      longest = Math.max(longest, table.schema.history);
    }
    const history = Math.min(shortestOwn, longest);
    const oldest = Math.max(store.ticks - history, 0);
    if (tick >= oldest && tick <= store.ticks) return;
    const reason = tick < 0 || tick > store.ticks ? '' : `, with a history of ${history}`;
    fail('INVALID_QUERY', `at(${tick}): this cursor can see ticks ${oldest} to ${store.ticks}${reason}`);
  }

  start(tick: number, aim: PastAim, k: number, maxDistance: number): void {
    this.aim = aim;
    this.remaining = k;
    this.maxDistance = maxDistance;
    this.next = this.taken = this.reached = 0;
    this.isExhausted = maxDistance < 0;
    this.checkedAt = this.store.clock.read();
    this.search.reset(tick, this.checkedAt);
  }

  except(id: number): void {
    const { found, skipped } = this.search;
    this.present.except(id);
    skipped.add(id);
    if (this.aim.aimPresent === undefined || this.next === found.length) return;
    // The hits that wait were counted towards k, so they are searched for again.
    found.length = this.next;
    this.isExhausted = false;
  }

  /** Every drain starts here. The ordinary cursor throws if a tick or a restore has ended the walk. */
  sync(): void {
    const { clock } = this.store;
    if (clock.now === this.checkedAt) return;
    this.present.fill(NO_ROOM);
    this.checkedAt = clock.read();
  }

  /** Reads the next hit into `body`. False when there is none. `hint` is how many hits the caller wants. */
  take(body: PastBody, hint: number): boolean {
    const { search } = this;
    const { found, skipped } = search;
    while (this.next < found.length || this.findMore(hint)) {
      this.reached = found.distanceAt(this.next);
      found.read(this.next++, this.store.tables, body);
      this.remaining--;
      this.taken++;
      if (skipped.size > 0 && skipped.has(body.id)) continue;
      if (this.searchedAt === this.checkedAt || search.confirm(body, this.aim.probes, this.maxDistance)) return true;
    }
    return false;
  }

  private findMore(hint: number): boolean {
    if (this.isExhausted || this.remaining === 0) return false;
    const { aimPresent } = this.aim;
    if (aimPresent === undefined) this.findArea();
    else this.findNearest(aimPresent, hint);
    this.next = 0;
    this.searchedAt = this.checkedAt;
    return this.search.found.length > 0;
  }

  private findArea(): void {
    const { search } = this;
    search.start(Infinity, 0, 0);
    for (const probe of this.aim.probes) search.addMoved(probe);
    search.addUnmoved(this.present, Infinity);
    // The order of the frames depends on when they were recorded, and a replay must give the same order.
    search.found.sortById();
    this.isExhausted = true;
  }

  private findNearest(aimPresent: (maxDistance: number) => void, hint: number): void {
    const { search, remaining } = this;
    const { found } = search;
    const batch = remaining <= EAGER_K ? remaining : Math.max(hint, this.taken * GROWTH);
    const wanted = Math.min(batch, remaining, this.store.size + 1);
    for (let index = 0; index < found.length; index++) search.skipped.add(found.idAt(index));
    search.start(wanted, this.reached, this.maxDistance);
    search.addMoved(this.aim.probes[0]);
    aimPresent(search.bound);
    search.addUnmoved(this.present, wanted);
    found.sortByDistance(wanted);
    this.isExhausted = found.length < wanted;
  }
}
