// The walks and observers that know cluster addresses. What they know is not evicted, and a header that they know is
// not reused: a loaded cluster has old stamps, so they would take its entities for the ones that they saw there.

import type { ClusterHolder } from '../../space/eviction.js';
import type { Store } from '../../store.js';
import type { ObserverPins } from './observer-pins.js';

/** Walks need no clean-up, so past this many unfinished ones the oldest must release their clusters. */
const MAX_HOLDERS = 32;
const MIN_WAITING_HEADERS = 256;

export class Readers {
  readonly observers: ObserverPins;
  private readonly store: Store;
  /** Oldest first. A `Set` would keep every cursor that it ever had alive until V8's next full collection. */
  private readonly holders: ClusterHolder[] = [];
  private lastHolder: ClusterHolder | undefined = undefined;
  /** The earliest aim of the walks that have released their clusters. */
  private releasedSince = Infinity;
  private waitingHeaders: number[] = [];
  private waitingLimit = MIN_WAITING_HEADERS;

  constructor(store: Store, observers: ObserverPins) {
    this.store = store;
    this.observers = observers;
  }

  get hasManyWaiting(): boolean {
    return this.waitingHeaders.length > this.waitingLimit;
  }

  hold(holder: ClusterHolder): void {
    if (holder === this.lastHolder) return;
    if (!this.holders.includes(holder)) {
      if (this.holders.length >= MAX_HOLDERS * 2) this.thinOut();
      this.holders.push(holder);
    }
    this.lastHolder = holder;
  }

  destroyed(cluster: number): void {
    this.waitingHeaders.push(cluster);
  }

  /** Runs work that destroys only clusters that no reader knows. */
  destroyUnknown(work: () => void): void {
    const before = this.waitingHeaders.length;
    work();
    for (const header of this.waitingHeaders.splice(before)) this.store.clusters.recycle(header);
  }

  /** The earliest time at which an unfinished walk or a queued command looked at the world. */
  walkHorizon(): number {
    this.forgetEndedWalks();
    let horizon = Math.min(this.store.clock.now, this.store.clock.commandsSince, this.releasedSince);
    for (const { activeSince } of this.holders) if (activeSince >= 0) horizon = Math.min(horizon, activeSince);
    return horizon;
  }

  knownClusters(): Set<number> {
    const known = new Set<number>();
    const add = (cluster: number): void => void known.add(cluster);
    for (const holder of this.holders) if (holder.activeSince >= 0) holder.forEachCluster(add);
    for (const viewer of this.observers.viewers()) viewer.forEachCluster(add);
    return known;
  }

  recycleHeaders(known: ReadonlySet<number>): void {
    const { store, waitingHeaders } = this;
    this.waitingHeaders = waitingHeaders.filter((header) => known.has(header));
    this.waitingLimit = this.waitingHeaders.length + Math.max(known.size, MIN_WAITING_HEADERS);
    if (this.waitingHeaders.length === waitingHeaders.length) return;
    for (const header of waitingHeaders) if (!known.has(header)) store.clusters.recycle(header);
    if (this.observers.size === 0) return;
    // Packets share what they encode by address, for as long as the clock stands still.
    store.advanceClock();
    store.clock.read();
  }

  /** A tick ends every walk, including those that have released their clusters. */
  private forgetEndedWalks(): void {
    if (this.store.clock.reshuffledAt > this.releasedSince) this.releasedSince = Infinity;
  }

  private thinOut(): void {
    const { holders } = this;
    holders.splice(0, holders.length, ...holders.filter(({ activeSince }) => activeSince >= 0));
    while (holders.length > MAX_HOLDERS) {
      this.forgetEndedWalks();
      this.releasedSince = Math.min(this.releasedSince, holders[0].activeSince);
      holders[0].letGo();
      holders.shift();
    }
  }
}
