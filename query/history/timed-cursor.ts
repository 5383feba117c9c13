// `cursor.at`. Aims and drains are the hottest calls in the library, so an ordinary cursor has no test for the past in
// them. Its first `at(tick)` changes its prototype, and that of its `current`, to a subclass that has those tests.

import { show } from '../../storage/base/checks.js';
import { fail } from '../../storage/base/errors.js';
import type { FieldValue } from '../../storage/entities/values.js';
import { clusterAt, highBit, laneAt, lowBit, type RunList } from '../../storage/layout/lanes.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import type { SpaceRef } from '../../storage/space/space.js';
import type { Store } from '../../storage/store.js';
import type { Updater } from '../../storage/writes/bulk/updater.js';
import { Cursor } from '../cursor/cursor.js';
import type { FillColumns, NumericColumn, UpdateBatch } from '../cursor/cursor-types.js';
import { checkBuffer } from '../cursor/drains.js';
import type { Filter } from '../shapes/filter.js';
import type { Planes } from '../shapes/plane-set.js';
import { PastAims } from './past-aims.js';
import { PastBody } from './past-body.js';
import * as drains from './past-drains.js';
import { type PastAim, PastWalk } from './past-walk.js';
import { type PastHit, RewoundHit } from './rewound-hit.js';

/** What a cursor was made with. */
interface Origin<T> {
  readonly store: Store;
  readonly filter: Filter;
  readonly publicTables: readonly T[];
  readonly updater: Updater | undefined;
}

/** What a cursor gets at its first `at(tick)`. */
class Past<T> {
  readonly walk: PastWalk;
  readonly aims: PastAims;
  readonly hit: PastHit<T>;
  /** For the drains that must leave `current` as it is. */
  readonly scratch: PastBody;
  /** The tick that later aims look at, or undefined for the present. */
  tick: number | undefined = undefined;
  /** Whether the last aim was at a past tick, so that the drains must read `walk`. */
  isAimed = false;

  constructor({ store, filter, publicTables }: Origin<T>) {
    this.walk = new PastWalk(store, filter);
    this.aims = new PastAims(this.walk);
    this.hit = { store, publicTables, body: new PastBody(filter.centers), metric: undefined };
    this.scratch = new PastBody(filter.centers);
  }
}

/**
 * A reusable query. Aiming it rewinds it; each drain then takes what remains, so drains mix freely.
 * Writing while walking is safe, and a cursor that is left half-drained needs no clean-up.
 */
export class TimedCursor<T = unknown, Row = Record<string, FieldValue>> extends Cursor<T, Row> {
  /** @internal */
  protected readonly origin: Origin<T>;
  /** @internal */
  protected past: Past<T> | undefined = undefined;

  /** @internal */
  constructor(store: Store, filter: Filter, byId: boolean, publicTables: readonly T[], updater: Updater | undefined) {
    super(store, filter, byId, publicTables, updater);
    this.origin = { store, filter, publicTables, updater };
  }

  /**
   * Makes later aims see the tables that have `history` as they were at the end of a tick, which may be fractional.
   * Entities that were born or have died since are left out. `at()` returns to the present.
   */
  at(tick?: number): this {
    if (tick !== undefined) {
      if (typeof tick !== 'number') fail('INVALID_QUERY', `at(${show(tick)}) needs a tick, or nothing for the present`);
      if (this.past === undefined) {
        this.past = new Past(this.origin);
        Object.setPrototypeOf(this, RewoundCursor.prototype);
        Object.setPrototypeOf(this.current, RewoundHit.prototype);
      }
      this.past.walk.checkTick(tick);
    }
    if (this.past !== undefined) this.past.tick = tick;
    return this;
  }

  /**
   * Calls `handler` once for each overlapping pair that passes the filter, ascending, with `a < b`. It needs no aim.
   * With `other`, `a` passes this cursor's filter and `b` the other's. The handler may write.
   */
  override pairs<OtherT, OtherRow>(handler: (a: number, b: number) => void, other?: Cursor<OtherT, OtherRow>): void {
    if (this.past?.tick !== undefined || (other instanceof TimedCursor && other.past?.tick !== undefined))
      fail('UNSUPPORTED', 'pairs works only in the present; call at() with no tick first');
    super.pairs(handler, other);
  }
}

class RewoundCursor<T, Row> extends TimedCursor<T, Row> {
  declare readonly current: RewoundHit<T, Row>;
  declare protected past: Past<T>;

  override in(space: SpaceRef): this {
    const before = this.origin.filter.space;
    super.in(space);
    return this.origin.filter.space === before ? this : this.usePresent(this);
  }

  override box(minX: number, minY: number, maxX: number, maxY: number): this {
    if (this.isInPresent) return this.usePresent(super.box(minX, minY, maxX, maxY));
    this.checked().box(minX, minY, maxX, maxY);
    return this.start(this.past.aims.box(minX, minY, 0, maxX, maxY, 0, false));
  }

  override box3(minX: number, minY: number, minZ: number, maxX: number, maxY: number, maxZ: number): this {
    if (this.isInPresent) return this.usePresent(super.box3(minX, minY, minZ, maxX, maxY, maxZ));
    this.checked().box3(minX, minY, minZ, maxX, maxY, maxZ);
    return this.start(this.past.aims.box(minX, minY, minZ, maxX, maxY, maxZ, true));
  }

  override circle(x: number, y: number, radius: number): this {
    if (this.isInPresent) return this.usePresent(super.circle(x, y, radius));
    this.checked().circle(x, y, radius);
    return this.start(this.past.aims.ball(x, y, 0, radius, false));
  }

  override sphere(x: number, y: number, z: number, radius: number): this {
    if (this.isInPresent) return this.usePresent(super.sphere(x, y, z, radius));
    this.checked().sphere(x, y, z, radius);
    return this.start(this.past.aims.ball(x, y, z, radius, true));
  }

  override circles(xs: ArrayLike<number>, ys: ArrayLike<number>, radius: number | ArrayLike<number>): this {
    if (this.isInPresent) return this.usePresent(super.circles(xs, ys, radius));
    this.checked().circles(xs, ys, radius);
    return this.start(this.past.aims.circles(xs, ys, radius));
  }

  override convex(planes: Planes): this {
    if (this.isInPresent) return this.usePresent(super.convex(planes));
    this.checked().convex(planes);
    return this.start(this.past.aims.convex(planes));
  }

  override nearest(x: number, y: number, k = 1, maxDistance = Infinity): this {
    if (this.isInPresent) return this.usePresent(super.nearest(x, y, k, maxDistance));
    this.checked().nearest(x, y, k, maxDistance);
    return this.start(this.past.aims.nearest(x, y, 0, false), k, maxDistance);
  }

  override nearest3(x: number, y: number, z: number, k = 1, maxDistance = Infinity): this {
    if (this.isInPresent) return this.usePresent(super.nearest3(x, y, z, k, maxDistance));
    this.checked().nearest3(x, y, z, k, maxDistance);
    return this.start(this.past.aims.nearest(x, y, z, true), k, maxDistance);
  }

  override ray(x: number, y: number, dx: number, dy: number, maxDistance = Infinity, radius = 0): this {
    if (this.isInPresent) return this.usePresent(super.ray(x, y, dx, dy, maxDistance, radius));
    this.checked().ray(x, y, dx, dy, maxDistance, radius);
    return this.start(this.past.aims.ray(x, y, 0, dx, dy, 0, radius, false), radius < 0 ? 0 : Infinity, maxDistance);
  }

  override ray3(
    x: number,
    y: number,
    z: number,
    dx: number,
    dy: number,
    dz: number,
    maxDistance = Infinity,
    radius = 0,
  ): this {
    if (this.isInPresent) return this.usePresent(super.ray3(x, y, z, dx, dy, dz, maxDistance, radius));
    this.checked().ray3(x, y, z, dx, dy, dz, maxDistance, radius);
    return this.start(this.past.aims.ray(x, y, z, dx, dy, dz, radius, true), radius < 0 ? 0 : Infinity, maxDistance);
  }

  override except(id: number): this {
    if (!this.past.isAimed) return super.except(id);
    this.synced().except(id);
    return this;
  }

  override moveNext(): boolean {
    const { current } = this;
    const { isAimed, hit } = this.past;
    if (!isAimed) {
      current.past = undefined;
      return super.moveNext();
    }
    const walk = this.synced();
    if (!walk.take(hit.body, 1)) return false;
    hit.metric = walk.aim.metric;
    current.id = hit.body.id;
    current.past = hit;
    return true;
  }

  override fill(ids: Float64Array, columns?: FillColumns<Row>): number {
    if (!this.past.isAimed) return super.fill(ids, columns);
    checkBuffer(ids, 'fill');
    return drains.fill(this.synced(), this.past.scratch, ids, columns);
  }

  override count(): number {
    return this.past.isAimed ? this.toArray().length : super.count();
  }

  override toArray(): number[] {
    return this.past.isAimed ? drains.takeIds(this.synced(), this.past.scratch) : super.toArray();
  }

  override closest(): number | undefined {
    return this.past.isAimed ? drains.closest(this.synced(), this.past.scratch) : super.closest();
  }

  override update<const Column extends NumericColumn<Row>>(
    columns: readonly Column[],
    callback: (batch: UpdateBatch<Column>) => void,
  ): void {
    const { store, filter, updater } = this.origin;
    if (!this.past.isAimed || updater === undefined) {
      super.update(columns, callback);
      return;
    }
    this.synced();
    const takeRuns = (runs: RunList): void => {
      for (const id of this.toArray()) {
        const location = store.directory.require(id);
        runs.push(clusterAt(location), lowBit(laneAt(location)), highBit(laneAt(location)));
      }
    };
    const tables = filter.tables?.map((ordinal) => store.tables[ordinal]);
    updater.updateRuns(tables, columns, callback, takeRuns, true);
  }

  override fillClusters(buffer: Float64Array): number {
    this.refuseClusters();
    return super.fillClusters(buffer);
  }

  override moveNextCluster(): boolean {
    this.refuseClusters();
    return super.moveNextCluster();
  }

  override moveNextClusterUnopened(): boolean {
    this.refuseClusters();
    return super.moveNextClusterUnopened();
  }

  override fillCurrentCluster(ids: Float64Array): number {
    this.refuseClusters();
    return super.fillCurrentCluster(ids);
  }

  private get isInPresent(): boolean {
    return this.past.tick === undefined;
  }

  /** Called once an aim at the present has been accepted. */
  private usePresent(aimed: this): this {
    this.past.isAimed = false;
    return aimed;
  }

  /** The walk's ordinary cursor. The world may have ticked since `at`, so this checks the tick again. */
  private checked(): Cursor<Archetype> {
    const { walk, tick } = this.past;
    walk.checkTick(tick as number);
    return walk.present;
  }

  private start(aim: PastAim, k = Infinity, maxDistance = 0): this {
    const { past } = this;
    past.walk.start(past.tick as number, aim, k, maxDistance);
    past.isAimed = true;
    return this;
  }

  private synced(): PastWalk {
    this.past.walk.sync();
    return this.past.walk;
  }

  private refuseClusters(): void {
    if (this.past.isAimed) fail('INVALID_QUERY', 'an aim at a past tick has no clusters to step through');
  }
}
