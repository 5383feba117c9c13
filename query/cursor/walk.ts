// The one state machine behind every drain: an open cluster, and its matching lanes that are still to come.
//
// An area's clusters come from a queue of runs, refilled a few cells at a time. Ordered results come from a
// `Listing` of ids. After a write, what is queued is checked again as it is opened: lanes that were vacated or
// filled since the aim are dropped, and lanes that changed are tested anew.

import { fail } from '../../storage/base/errors.js';
import { Run, RunFlag } from '../../storage/layout/clusters.js';
import { RunList } from '../../storage/layout/lanes.js';
import type { ClusterHolder } from '../../storage/space/eviction.js';
import type { Space } from '../../storage/space/space.js';
import type { Store } from '../../storage/store.js';
import { Scan } from '../scan/scan.js';
import type { Metric } from '../search/metric.js';
import { OrderedHits } from '../search/ordered-hits.js';
import { Aim } from '../shapes/aim.js';
import type { Filter } from '../shapes/filter.js';
import { Circles } from './circles.js';
import { Listing } from './listing.js';
import { dropExcepted, dropReplaced, retest, review } from './recheck.js';

export const enum Mode {
  unaimed,
  area,
  circles,
  /** `nearest` or `ray`. */
  ordered,
}

export class Walk implements ClusterHolder {
  readonly store: Store;
  readonly filter: Filter;
  readonly aim = new Aim();
  mode = Mode.unaimed;
  /** Measures `distance` for the aims that have one. */
  metric: Metric | undefined = undefined;
  /** The open cluster, or 0, and its remaining lanes. */
  cluster = 0;
  low = 0;
  high = 0;
  /** `RunFlag` bits of the open cluster. */
  runFlags = 0;
  /** Whether `moveNext` may take the next open lane with no further check. Any other drain, or a write, clears it. */
  isStepping = false;
  /** Whether it is aimed at an area without `order: 'id'`, and nothing has been drained, left out or written since. */
  isAtStart = false;
  readonly byId: boolean;
  readonly scan: Scan;
  readonly runs = new RunList();
  nextRun = 0;
  readonly listing = new Listing();
  readonly excepted: number[] = [];
  private circlesAim: Circles | undefined = undefined;
  private orderedHits: OrderedHits | undefined = undefined;
  aimedAt = -1;
  private checkedAt = -1;

  constructor(store: Store, filter: Filter, byId: boolean) {
    this.store = store;
    this.filter = filter;
    this.byId = byId;
    this.scan = new Scan(store);
  }

  /** Leaves the walk unaimed, in another space. */
  enter(space: Space): void {
    if (space === this.filter.space) return;
    this.filter.space = space;
    this.rewind(Mode.unaimed, undefined);
    this.scan.stop();
    this.checkedAt = -1;
  }

  /** Starts over on `aim`. */
  startArea(metric: Metric | undefined): void {
    this.rewind(Mode.area, metric);
    this.scan.start(this.aim);
    this.isAtStart = this.byId === false && !this.scan.isDone;
  }

  startCircles(xs: ArrayLike<number>, ys: ArrayLike<number>, radii: number | ArrayLike<number>): void {
    this.circlesAim ??= new Circles(this.store, this.filter, this.runs);
    this.circlesAim.parse(xs, ys, radii);
    this.rewind(Mode.circles, undefined);
    this.scan.stop();
    this.circlesAim.collect();
  }

  startOrdered(metric: Metric, k: number, maxDistance: number): void {
    this.orderedHits ??= new OrderedHits(this.store, this.filter, metric, this.listing, this.excepted);
    this.rewind(Mode.ordered, metric);
    this.scan.stop();
    this.orderedHits.start(metric, k, maxDistance, this.aimedAt);
  }

  except(id: number): void {
    this.sync();
    const wasCounted = this.mode === Mode.ordered && this.listing.isQueued(id) && !this.excepted.includes(id);
    this.isAtStart = false;
    this.excepted.push(id);
    if (wasCounted) this.orderedHits?.findOneMore();
    if (!(this.runFlags & RunFlag.untested)) dropExcepted(this);
  }

  /** Every drain starts here. */
  sync(): void {
    this.isStepping = false;
    if (this.store.clock.now !== this.checkedAt) this.catchUp();
  }

  /** Makes sure that the open cluster has a lane left. False when the walk is over. `hint` is how many are wanted. */
  advance(hint: number): boolean {
    if (this.listing.needsSorting) this.listing.sortArea(this);
    return this.advanceInAnyOrder(hint);
  }

  /** `advance` for a drain that takes everything and has no use for `order: 'id'`. */
  advanceInAnyOrder(hint: number): boolean {
    return (this.listing.next >= 0 && this.listing.advance(this, hint)) || this.advanceInRuns(true);
  }

  /** Opens the next admitted cluster, matching or not, without reading its page. */
  stepCluster(): boolean {
    if (this.mode === Mode.ordered) fail('INVALID_QUERY', 'nearest and ray have no clusters to step through');
    this.low = this.high = 0;
    if (this.listing.next >= 0 && this.listing.advance(this, 1)) return true;
    while (this.openRun(false)) {
      if (!this.isFresh) dropReplaced(this);
      if ((this.low | this.high) !== 0 || this.isFresh) {
        if (!(this.runFlags & RunFlag.untested)) review(this);
        return true;
      }
    }
    return false;
  }

  /** Runs the narrowphase on the open cluster, if that is still to do. */
  test(): void {
    if (!(this.runFlags & RunFlag.untested)) return;
    this.runFlags &= ~RunFlag.untested;
    this.store.openPage(this.cluster);
    const { isFresh } = this;
    if (!isFresh) dropReplaced(this);
    retest(this, this.low, this.high, isFresh ? this.runFlags & RunFlag.contained : 0);
    dropExcepted(this);
  }

  /** Answers in `Scratch.lanes` with those of some open lanes that match. */
  match(low: number, high: number, contained: number): void {
    const { arena } = this.store;
    if (this.mode === Mode.circles) this.circlesAim?.match(this.cluster, low, high);
    else if (this.mode === Mode.ordered) this.orderedHits?.match(this.cluster, low, high);
    else {
      this.aim.load(arena, this.filter);
      arena.kernels.match(this.cluster, low, high, contained);
    }
  }

  /** Whether the scan's next hits can go straight from the kernels to a drain. If so, it readies the scan. */
  canScanDirectly(): boolean {
    if (!this.isDrained || this.scan.isDone || !this.isPlain) return false;
    this.emptyQueue();
    return true;
  }

  dropFirstLane(): void {
    if (this.low !== 0) this.low &= (this.low - 1) | 0;
    else this.high &= (this.high - 1) | 0;
  }

  /** Whether the next run in the queue is known to have a hit. */
  get hasQueuedHits(): boolean {
    const { words, length } = this.runs;
    const at = this.nextRun;
    return (
      at < length && !(words[at + Run.cluster] & RunFlag.untested) && (words[at + Run.low] | words[at + Run.high]) !== 0
    );
  }

  /** Opens the next run in the queue. */
  openQueued(): void {
    const { words } = this.runs;
    const at = this.nextRun;
    this.nextRun = at + Run.words;
    this.cluster = words[at + Run.cluster] & ~RunFlag.all;
    this.runFlags = words[at + Run.cluster] & (this.isFresh ? RunFlag.all : RunFlag.untested);
    this.low = words[at + Run.low];
    this.high = words[at + Run.high];
  }

  /** Whether nothing has been written between the aim and the last drain. */
  get isFresh(): boolean {
    return this.checkedAt === this.aimedAt;
  }

  /** Whether hits come from runs that need no recheck: nothing has been written, and no id is left out. */
  get isPlain(): boolean {
    return this.isFresh && this.excepted.length === 0 && this.listing.next < 0;
  }

  /** Whether the open cluster, and every other that the scan has found, is used up. */
  get isDrained(): boolean {
    return (this.low | this.high) === 0 && this.nextRun === this.runs.length;
  }

  /** A quick way to tell that `advance` would fail. */
  get isOver(): boolean {
    return this.isDrained && this.listing.next < 0 && this.scan.isDone;
  }

  get activeSince(): number {
    const { hasQueued, source } = this.listing;
    const hasMore = hasQueued || !this.isDrained || !this.scan.isDone || source?.isExhausted === false;
    return hasMore && this.store.clock.reshuffledAt <= this.aimedAt ? this.aimedAt : -1;
  }

  forEachCluster(visit: (cluster: number) => void): void {
    if (this.cluster !== 0) visit(this.cluster);
    for (let at = this.nextRun; at < this.runs.length; at += Run.words)
      visit(this.runs.words[at + Run.cluster] & ~RunFlag.all);
  }

  letGo(): void {
    if (this.activeSince < 0) return;
    this.isAtStart = false;
    this.sync();
    this.listing.takeOver(this);
  }

  private emptyQueue(): void {
    this.isAtStart = false;
    this.runs.length = this.nextRun = this.cluster = 0;
    if (this.store.eviction !== undefined) this.makeRoom();
  }

  /** Lets a persistent world evict. */
  makeRoom(): void {
    this.cluster = 0;
    this.store.trim();
    this.store.eviction?.hold(this);
  }

  private rewind(mode: Mode, metric: Metric | undefined): void {
    this.filter.space.checkAlive();
    this.isStepping = false;
    if (mode === Mode.ordered) this.listing.reset(false, this.orderedHits);
    else this.listing.reset(this.byId, undefined);
    this.mode = mode;
    this.metric = metric;
    this.aimedAt = this.checkedAt = this.store.clock.read();
    this.low = this.high = this.runFlags = 0;
    if (this.excepted.length > 0) this.excepted.length = 0;
    this.emptyQueue();
  }

  private catchUp(): void {
    const { clock } = this.store;
    if (this.mode === Mode.unaimed) fail('INVALID_QUERY', 'aim the cursor before you drain it');
    if (clock.reshuffledAt > this.aimedAt || clock.stampOf(this.aimedAt) < 0) {
      fail('STALE_CURSOR', 'the world has ticked or been restored since this cursor was aimed; aim it again');
    }
    this.isAtStart = false;
    this.checkedAt = clock.read();
    this.runFlags &= ~RunFlag.contained;
    if ((this.low | this.high) !== 0 && !(this.runFlags & RunFlag.untested)) review(this);
  }

  advanceInRuns(mayScan: boolean): boolean {
    if (this.runFlags & RunFlag.untested) this.test();
    while ((this.low | this.high) === 0) {
      if ((!mayScan && this.nextRun === this.runs.length) || !this.openRun(true)) return false;
      if (this.runFlags & RunFlag.untested) this.test();
      else if (!this.isPlain) review(this);
    }
    return true;
  }

  private openRun(testLanes: boolean): boolean {
    const { runs } = this;
    while (this.nextRun === runs.length) {
      if (this.scan.isDone) {
        this.cluster = this.low = this.high = this.runFlags = 0;
        return false;
      }
      this.listing.next = -1;
      this.emptyQueue();
      this.scan.step(this.aim, this.filter, runs, testLanes);
    }
    this.openQueued();
    return true;
  }
}
