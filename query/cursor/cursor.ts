import { checkFunction, isNumber, show } from '../../storage/base/checks.js';
import { fail } from '../../storage/base/errors.js';
import type { FieldValue } from '../../storage/entities/values.js';
import { RunFlag } from '../../storage/layout/clusters.js';
import { AimFlag, Scratch } from '../../storage/layout/scratch.js';
import type { SpaceRef } from '../../storage/space/space.js';
import type { Store } from '../../storage/store.js';
import type { Updater } from '../../storage/writes/bulk/updater.js';
import { PointMetric } from '../search/nearest.js';
import { forEachPair } from '../search/pairs.js';
import { RayMetric } from '../search/ray.js';
import type { Filter } from '../shapes/filter.js';
import { PlaneSet, type Planes } from '../shapes/plane-set.js';
import { CLUSTER_STRIDE, type ClusterPage, ClusterView, openPage } from './cluster-view.js';
import type { FillColumns, NumericColumn, UpdateBatch } from './cursor-types.js';
import * as drains from './drains.js';
import { ColumnFiller } from './fill-columns.js';
import { Hit } from './hit.js';
import { HitIterator } from './hit-iterator.js';
import { Mode, Walk } from './walk.js';

/** V8 does not inline a call with a spread. That keeps its caller small enough to be inlined into the user's code. */
const NO_ARGUMENTS: [] = [];

function refuseAim(call: string, needs: string, ...values: unknown[]): never {
  return fail('INVALID_QUERY', `${call}(${values.map(show).join(', ')}) needs ${needs}`);
}

/** The aims and drains of a cursor in the present. Users get its subclass `TimedCursor`, which adds `at`. */
export class Cursor<T = unknown, Row = Record<string, FieldValue>> implements Iterable<number> {
  /** The hit that `moveNext` stopped at. */
  readonly current: Hit<T, Row>;
  /** The cluster that `moveNextCluster` or `moveNextClusterUnopened` stepped to. */
  readonly cluster = new ClusterView<T>();
  private readonly walk: Walk;
  private readonly publicTables: readonly T[];
  private readonly updater: Updater | undefined;
  private readonly pointMetric: PointMetric;
  private rayMetric: RayMetric | undefined = undefined;
  private sparePlanes: PlaneSet | undefined = undefined;
  private filler: ColumnFiller | undefined = undefined;

  /** @internal `publicTables` holds the public object of each table, by ordinal. */
  constructor(store: Store, filter: Filter, byId: boolean, publicTables: readonly T[], updater: Updater | undefined) {
    this.walk = new Walk(store, filter, byId);
    this.publicTables = publicTables;
    this.updater = updater;
    this.current = new Hit(this.walk, publicTables);
    this.pointMetric = new PointMetric(this.walk.aim);
  }

  /** Makes later aims, and `pairs`, look in another space. That ends the present aim. */
  in(space: SpaceRef): this {
    if (space === undefined) refuseAim('in', 'a space', space);
    this.walk.enter(this.walk.store.spaces.resolve(space, 'cursor.in'));
    return this;
  }

  /** Aims at the bodies that overlap a box. Touching counts, and z is ignored. */
  box(minX: number, minY: number, maxX: number, maxY: number): this {
    if (!(isNumber(minX) && isNumber(minY) && isNumber(maxX) && isNumber(maxY))) {
      refuseAim('box', 'four numbers', minX, minY, maxX, maxY);
    }
    this.walk.aim.box.setBox(minX, minY, 0, maxX, maxY, 0, false);
    return this.startArea(0);
  }

  /** Aims at the bodies that overlap a 3D box. A 2D table ignores z. */
  box3(minX: number, minY: number, minZ: number, maxX: number, maxY: number, maxZ: number): this {
    if (!(isNumber(minX) && isNumber(minY) && isNumber(minZ) && isNumber(maxX) && isNumber(maxY) && isNumber(maxZ))) {
      refuseAim('box3', 'six numbers', minX, minY, minZ, maxX, maxY, maxZ);
    }
    this.walk.aim.box.setBox(minX, minY, minZ, maxX, maxY, maxZ, true);
    return this.startArea(0);
  }

  /** Aims at the bodies that overlap a circle. */
  circle(x: number, y: number, radius: number): this {
    if (!(isNumber(x) && isNumber(y) && isNumber(radius))) refuseAim('circle', 'three numbers', x, y, radius);
    this.walk.aim.box.setBall(x, y, 0, radius, false);
    return this.startArea(AimFlag.round);
  }

  /** Aims at the bodies that overlap a sphere. */
  sphere(x: number, y: number, z: number, radius: number): this {
    if (!(isNumber(x) && isNumber(y) && isNumber(z) && isNumber(radius)))
      refuseAim('sphere', 'four numbers', x, y, z, radius);
    this.walk.aim.box.setBall(x, y, z, radius, true);
    return this.startArea(AimFlag.round);
  }

  /** Aims at the union of circles, each entity once: everything near any player. */
  circles(xs: ArrayLike<number>, ys: ArrayLike<number>, radius: number | ArrayLike<number>): this {
    this.walk.startCircles(xs, ys, radius);
    return this;
  }

  /** Aims at the bodies that are not wholly outside any plane. `frustumPlanes` and `conePlanes` make such planes. */
  convex(planes: Planes): this {
    const { aim, store, filter } = this.walk;
    // Bad planes must leave the present aim as it is, so they are read into a spare set.
    const parsed = this.sparePlanes ?? new PlaneSet();
    parsed.parse(planes);
    // A deferred move may yet widen the world's bounds.
    store.clock.flushWrites();
    parsed.bound(store, filter.space.grid, aim.box);
    this.sparePlanes = aim.planes;
    aim.planes = parsed;
    return this.startArea(AimFlag.convex);
  }

  /** Aims at the `k` nearest bodies, by distance to their surface and then by id. `k = Infinity` is lazy. */
  nearest(x: number, y: number, k = 1, maxDistance = Infinity): this {
    return this.startNearest(x, y, 0, k, maxDistance, false);
  }

  /** `nearest` in 3D. */
  nearest3(x: number, y: number, z: number, k = 1, maxDistance = Infinity): this {
    return this.startNearest(x, y, z, k, maxDistance, true);
  }

  /** Aims along a ray, which with a `radius` sweeps a ball. Hits come lazily, by distance and then by id. */
  ray(x: number, y: number, dx: number, dy: number, maxDistance = Infinity, radius = 0): this {
    return this.startRay(x, y, 0, dx, dy, 0, maxDistance, radius, false);
  }

  /** `ray` in 3D. The bodies of a 2D table are endless columns. */
  ray3(x: number, y: number, z: number, dx: number, dy: number, dz: number, maxDistance = Infinity, radius = 0): this {
    return this.startRay(x, y, z, dx, dy, dz, maxDistance, radius, true);
  }

  /** Leaves an entity out of the present aim, before `k` is counted. */
  except(id: number): this {
    if (!isNumber(id)) refuseAim('except', 'an id', id);
    this.walk.except(id);
    return this;
  }

  /** Steps to the next hit, which `current` then describes. False when there is none. */
  moveNext(): boolean {
    // Comparing tells V8 that the result is a boolean, which spares the caller's loop a general test.
    return this.current.step() || this.current.refill(...NO_ARGUMENTS) === true;
  }

  /** Writes up to `ids.length` hits, and their `columns` alongside, and returns how many; 0 when drained. */
  fill(ids: Float64Array, columns?: FillColumns<Row>): number {
    drains.checkBuffer(ids, 'fill');
    this.walk.sync();
    if (columns === undefined) return drains.fill(this.walk, ids);
    this.filler ??= new ColumnFiller(this.walk);
    this.filler.prepare(columns, ids.length);
    return drains.fillWithColumns(this.walk, ids, this.filler);
  }

  /** Drains the cursor and returns how many hits remained. */
  count(): number {
    this.walk.sync();
    return drains.count(this.walk);
  }

  /** The remaining ids, stepping as `moveNext` does. */
  [Symbol.iterator](): IterableIterator<number> {
    return new HitIterator(this);
  }

  /** The remaining ids: ascending for an area, by distance for `nearest` and `ray`. */
  toArray(): number[] {
    this.walk.sync();
    return drains.listRemaining(this.walk);
  }

  /** The id of the remaining match whose centre is nearest the aim's, the lowest on a tie. */
  closest(): number | undefined {
    const { walk } = this;
    walk.sync();
    if (walk.mode === Mode.circles || (walk.mode === Mode.area && walk.aim.kind === AimFlag.convex)) {
      fail('INVALID_QUERY', 'closest() needs an aim with one centre, which circles and convex lack');
    }
    return drains.closest(walk, walk.metric?.origin ?? walk.aim.box);
  }

  /** `Table.update` over the remaining matches. Each of their tables must have the columns. */
  update<const Column extends NumericColumn<Row>>(
    columns: readonly Column[],
    callback: (batch: UpdateBatch<Column>) => void,
  ): void {
    const { walk, updater } = this;
    if (updater === undefined) fail('WRITE_LOCKED', 'this cursor can only read');
    walk.sync();
    updater.updateRuns(
      walk.filter.tables?.map((ordinal) => walk.store.tables[ordinal]),
      columns,
      callback,
      (runs) => drains.takeRuns(walk, runs),
      walk.mode === Mode.ordered || walk.byId,
    );
  }

  /**
   * Calls `handler` once for each overlapping pair that passes the filter, ascending, with `a < b`. It needs no aim.
   * With `other`, `a` passes this cursor's filter and `b` the other's. The handler may write.
   */
  pairs<OtherT, OtherRow>(handler: (a: number, b: number) => void, other?: Cursor<OtherT, OtherRow>): void {
    const { store, filter } = this.walk;
    checkFunction(handler, 'pairs');
    if (other !== undefined && !(other instanceof Cursor && other.walk.store === store)) {
      fail('INVALID_QUERY', 'the second argument of pairs must be a cursor of the same world');
    }
    filter.space.checkAlive();
    if (other !== undefined && other.walk.filter.space !== filter.space) {
      fail(
        'INVALID_QUERY',
        `pairs never crosses spaces, and its cursors look in '${filter.space.name}' and '${other.walk.filter.space.name}'`,
      );
    }
    forEachPair(store, filter, other?.walk.filter, handler);
  }

  /** Writes as many admitted clusters as fit, `CLUSTER_STRIDE` numbers each, and returns how many. Reads no entity. */
  fillClusters(buffer: Float64Array): number {
    drains.checkBuffer(buffer, 'fillClusters');
    if (buffer.length > 0 && buffer.length < CLUSTER_STRIDE) {
      fail(
        'INVALID_QUERY',
        `fillClusters needs ${CLUSTER_STRIDE} numbers for a cluster, and the buffer has ${buffer.length}`,
      );
    }
    this.walk.sync();
    let count = 0;
    while ((count + 1) * CLUSTER_STRIDE <= buffer.length && this.moveNextClusterUnopened()) {
      this.cluster.write(buffer, count++ * CLUSTER_STRIDE);
      this.walk.low = this.walk.high = 0;
    }
    return count;
  }

  /** Steps to the next admitted cluster and opens it, dropping what was left of the last. */
  moveNextCluster(): boolean {
    const stepped = this.moveNextClusterUnopened();
    this.walk.test();
    return stepped;
  }

  /** Steps to the next admitted cluster without reading its page. */
  moveNextClusterUnopened(): boolean {
    const { walk } = this;
    walk.sync();
    if (!walk.stepCluster()) return false;
    this.cluster.read(walk.store, walk.cluster, this.publicTables, (walk.runFlags & RunFlag.contained) !== 0);
    return true;
  }

  /** Writes up to `ids.length` hits of the present cluster and returns how many. It never steps. */
  fillCurrentCluster(ids: Float64Array): number {
    const { walk } = this;
    drains.checkBuffer(ids, 'fillCurrentCluster');
    walk.sync();
    walk.test();
    if ((walk.low | walk.high) === 0) return 0;
    return walk.byId ? drains.takeLanesById(walk, ids) : drains.takeLanes(walk, ids, 0);
  }

  /** A view of a cluster's page, for reading. */
  openCluster(id: number): ClusterPage<T> {
    return openPage(this.walk.store, id, this.publicTables);
  }

  /** Adds the entities that you read from an opened page to the candidates in `stats()`. */
  tallyOccupancy(occupancy: bigint): void {
    if (typeof occupancy !== 'bigint') refuseAim('tallyOccupancy', 'an occupancy word, which is a bigint', occupancy);
    let count = 0;
    for (let rest = BigInt.asUintN(64, occupancy); rest !== 0n; rest &= rest - 1n) count++;
    this.walk.store.arena.scratchF64[Scratch.candidates / 2] += count;
  }

  private startArea(kind: number): this {
    this.walk.aim.kind = kind;
    this.walk.startArea(kind === AimFlag.round ? this.pointMetric : undefined);
    return this;
  }

  private startNearest(x: number, y: number, z: number, k: number, maxDistance: number, is3D: boolean): this {
    const isCount = k === Infinity || (Number.isInteger(k) && k >= 0);
    if (!(Number.isFinite(x) && Number.isFinite(y) && Number.isFinite(z) && isCount && isNumber(maxDistance))) {
      const needs = 'a finite position, a whole k from 0 up or Infinity, and a maxDistance that is a number';
      refuseAim(is3D ? 'nearest3' : 'nearest', needs, x, y, ...(is3D ? [z] : []), k, maxDistance);
    }
    this.walk.aim.box.setBall(x, y, z, 0, is3D);
    this.walk.startOrdered(this.pointMetric, k, maxDistance);
    return this;
  }

  private startRay(
    x: number,
    y: number,
    z: number,
    dx: number,
    dy: number,
    dz: number,
    maxDistance: number,
    radius: number,
    is3D: boolean,
  ): this {
    const hasOrigin = Number.isFinite(x) && Number.isFinite(y) && Number.isFinite(z);
    const hasDirection =
      Number.isFinite(dx) && Number.isFinite(dy) && Number.isFinite(dz) && (dx !== 0 || dy !== 0 || dz !== 0);
    if (!(hasOrigin && hasDirection && isNumber(maxDistance) && Number.isFinite(radius))) {
      const needs =
        'a finite origin and radius, a finite direction that is not zero, and a maxDistance that is a number';
      refuseAim(is3D ? 'ray3' : 'ray', needs, ...(is3D ? [x, y, z, dx, dy, dz] : [x, y, dx, dy]), maxDistance, radius);
    }
    this.rayMetric ??= new RayMetric();
    this.rayMetric.origin.setBall(x, y, z, radius, is3D);
    this.rayMetric.setDirection(dx, dy, dz);
    this.walk.startOrdered(this.rayMetric, radius < 0 ? 0 : Infinity, maxDistance);
    return this;
  }
}
