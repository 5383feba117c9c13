// The results of `nearest` or `ray`, searched for in growing batches as a walk asks for them.

import type { Watcher } from '../../storage/entities/clock.js';
import { idAt } from '../../storage/entities/page.js';
import { hasLane, nextLane } from '../../storage/layout/lanes.js';
import type { Store } from '../../storage/store.js';
import type { IdList } from '../results/id-list.js';
import type { Filter } from '../shapes/filter.js';
import { RoundedBox } from '../shapes/rounded-box.js';
import type { Metric } from './metric.js';
import { Ranked } from './ranking.js';
import { Search } from './search.js';

const GROWTH = 4;
/** Up to this k, one search finds everything, since a caller who names a k nearly always reads them all. */
const EAGER_K = 1024;

export class OrderedHits implements Watcher {
  private metric: Metric;
  private maxDistance = 0.5;
  private readonly store: Store;
  private readonly filter: Filter;
  private readonly search: Search;
  private readonly body = new RoundedBox();
  /** Every result so far, which the walk reads. */
  private readonly found: IdList;
  private readonly excepted: number[];
  private k = 0.5;
  private aimedAt = 0;
  isExhausted = true;
  private isWatching = false;
  /** The ids in `found`, once a write has made it possible to meet one again. */
  private foundIds: Set<number> | undefined = undefined;

  constructor(store: Store, filter: Filter, metric: Metric, found: IdList, excepted: number[]) {
    this.store = store;
    this.filter = filter;
    this.metric = metric;
    this.search = new Search(store, filter);
    this.found = found;
    this.excepted = excepted;
  }

  start(metric: Metric, k: number, maxDistance: number, aimedAt: number): void {
    this.metric = metric;
    this.k = k;
    this.maxDistance = maxDistance;
    this.aimedAt = aimedAt;
    this.isExhausted = k === 0 || maxDistance < 0;
    this.foundIds = undefined;
    this.search.afterDistance = -1;
    this.watchForWrites();
  }

  /** Makes up for a result that was counted towards k, and has since been left out. */
  findOneMore(): void {
    this.k++;
    this.isExhausted = false;
    this.watchForWrites();
  }

  stop(): void {
    this.isExhausted = true;
  }

  /** An entity that moved closer could push an untouched one out of the first k, so they are found before a write. */
  beforeChange(): void {
    this.isWatching = false;
    if (this.k < this.store.size) while (this.findMore(this.k));
  }

  /** Adds about `hint` results to the list, or more. False if there are none left. */
  findMore(hint: number): boolean {
    if (this.isExhausted) return false;
    const { found, search, store, k } = this;
    const { results } = search;
    const missing = k - found.length;
    const batch = k <= EAGER_K ? missing : Math.max(hint, found.length * GROWTH);
    const wanted = Math.min(batch, missing, store.size + 1) | 0;
    const isPlain = this.excepted.length === 0 && store.clock.now === this.aimedAt;
    search.excludes = isPlain ? undefined : this.excludes;
    search.skipped = found.length + this.excepted.length;
    results.start(wanted, this.maxDistance);
    search.run(this.metric);

    const { rows, length } = results;
    found.reserve(found.length + length);
    const { ids: foundIds, length: start } = found;
    for (let index = 0; index < length; index++) foundIds[start + index] = rows[index * Ranked.numbers + Ranked.id];
    found.length = start + length;
    this.isExhausted = length < wanted || length === missing;
    if (length === 0) return false;
    search.afterId = results.idAt(length - 1);
    search.afterDistance = results.distanceAt(length - 1);
    return true;
  }

  /** The location of a search's only result, which saves a directory lookup. 0 if it is not known. */
  locate(id: number): number {
    const { store, search } = this;
    const isInPlace = store.clock.now === this.aimedAt && !store.isPersistent;
    return isInPlace && search.results.wanted === 1 ? search.locate(id) : 0;
  }

  /** For one lane. Answers in `Scratch.lanes`, as the `match` kernel does for an area. */
  match(cluster: number, low: number, high: number): void {
    const { arena } = this.store;
    const { metric, body, filter } = this;
    body.readMatched(arena, this.store.tableOf(cluster), cluster, nextLane(low, high, 0), filter.centers);
    this.search.load(metric);
    metric.measureBody(body);
    const keep = metric.distance <= this.maxDistance ? -1 : 0;
    arena.kernels.match(cluster, low & keep, high & keep, 1);
  }

  private watchForWrites(): void {
    if (this.k >= this.store.size || this.isWatching) return;
    this.store.clock.watch(this);
    this.isWatching = true;
  }

  private readonly excludes = (cluster: number, lane: number): boolean => {
    const { store, found } = this;
    const id = idAt(store.arena, cluster, lane);
    if (this.excepted.includes(id)) return true;
    const { changes } = store;
    if (!changes.findAfter(cluster, store.clock.stampOf(this.aimedAt)) || !hasLane(changes.low, changes.high, lane))
      return false;
    this.foundIds ??= new Set();
    for (let index = this.foundIds.size; index < found.length; index++) this.foundIds.add(found.ids[index]);
    return this.foundIds.has(id) || store.wasBornAfter(cluster, lane, this.aimedAt);
  };
}
