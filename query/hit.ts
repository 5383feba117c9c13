import type { Watcher } from '../storage/clock.js';
import { type FieldValue, readField } from '../storage/entities.js';
import { fail } from '../storage/errors.js';
import { clusterAt, laneAt, lowestBit } from '../storage/lanes.js';
import { Lane } from '../storage/layout.js';
import { doubleColumn } from '../storage/page.js';
import { clusterIdOf } from './cluster-view.js';
import { Core } from './core.js';
import type { Walk } from './walk.js';

/**
 * The entity that `moveNext` stopped at. One object serves every hit, so copy what you need before the next step.
 * Its geometry stays as it was when it was yielded, whatever you write meanwhile.
 */
export class Hit<T = unknown, Row = Record<string, FieldValue>> {
  /** The entity's id. */
  id = Number.NaN;
  /** The entity's lane in its cluster, from 0 to 63. */
  slot = 0;
  private address = 0;
  private readonly walk: Walk;
  private readonly faces: readonly T[];
  private readonly body = new Core();
  private readonly matched = new Core();
  private readonly normal = new Float64Array(3);
  private f64: Float64Array;
  private idColumn = 0;
  /** The slot whose geometry is in `body`, and its table. */
  private loadedSlot = -1;
  private ordinal = 0;
  private isWatching = false;
  private readonly watcher: Watcher = {
    settle: (): void => {
      this.isWatching = false;
      this.walk.readyMask = 0;
      if (this.loadedSlot !== this.slot) this.load();
    },
  };

  /** @internal */
  constructor(walk: Walk, faces: readonly T[]) {
    this.walk = walk;
    this.faces = faces;
    this.f64 = walk.store.arena.f64;
  }

  /** @internal The quick part of `moveNext`. Geometry is read only if it is asked for, or before a write. */
  takeLane(): boolean {
    const { walk } = this;
    const low = walk.low & walk.readyMask;
    const bits = low !== 0 ? low : walk.high & walk.readyMask;
    if (bits === 0) return false;
    const lane = (low !== 0 ? 0 : 32) + lowestBit(bits);
    if (low !== 0) walk.low = bits & ((bits - 1) | 0);
    else walk.high = bits & ((bits - 1) | 0);
    this.slot = lane;
    this.id = this.f64[this.idColumn + lane];
    return true;
  }

  /** @internal The rest of `moveNext`. */
  takeNextCluster(): boolean {
    const { walk } = this;
    walk.sync();
    if (!walk.advance(1)) return false;
    this.open(walk.cluster);
    walk.readyMask = -1;
    return this.takeLane();
  }

  /** @internal */
  open(cluster: number): void {
    const { i32, f64 } = this.walk.store.arena;
    this.address = cluster;
    this.f64 = f64;
    this.idColumn = doubleColumn(i32, cluster, Lane.id);
    this.loadedSlot = -1;
    if (this.isWatching) return;
    this.walk.store.clock.watch(this.watcher);
    this.isWatching = true;
  }

  /** The entity's table. */
  get table(): T {
    if (this.loadedSlot !== this.slot) this.load();
    return this.faces[this.ordinal];
  }

  /** The id of its cluster, which lasts until the next write or `tick()`. */
  get cluster(): number {
    const { store } = this.walk;
    // The cluster may have been evicted since.
    return clusterIdOf(store, store.pager === undefined ? this.address : clusterAt(store.directory.require(this.id)));
  }

  /** The x of its centre. */
  get x(): number {
    return this.core.centerX;
  }

  /** The y of its centre. */
  get y(): number {
    return this.core.centerY;
  }

  /** The z of its centre; 0 in a 2D table. */
  get z(): number {
    return this.core.centerZ;
  }

  /** The lowest x of its body. */
  get minX(): number {
    return this.core.minX - this.body.radius;
  }

  /** The lowest y of its body. */
  get minY(): number {
    return this.core.minY - this.body.radius;
  }

  /** The lowest z of its body; 0 in a 2D table. */
  get minZ(): number {
    return this.core.is3D ? this.body.minZ - this.body.radius : 0;
  }

  /** The highest x of its body. */
  get maxX(): number {
    return this.core.maxX + this.body.radius;
  }

  /** The highest y of its body. */
  get maxY(): number {
    return this.core.maxY + this.body.radius;
  }

  /** The highest z of its body; 0 in a 2D table. */
  get maxZ(): number {
    return this.core.is3D ? this.body.maxZ + this.body.radius : 0;
  }

  /** To its surface from a round aim's centre, or along a ray; 0 from inside. NaN under any other aim. */
  get distance(): number {
    const { metric } = this.walk;
    if (metric === undefined) return Number.NaN;
    metric.measureBody(this.matchedCore);
    return metric.distance;
  }

  /** The x of the unit vector out of the body, for the aims that have a `distance`. */
  get normalX(): number {
    return this.readNormal()[0];
  }

  /** The y of that vector. */
  get normalY(): number {
    return this.readNormal()[1];
  }

  /** The z of that vector. */
  get normalZ(): number {
    return this.readNormal()[2];
  }

  /** The present value of a column. Throws if the entity has been despawned. */
  get<K extends keyof Row & string>(field: K): Row[K] {
    const { store } = this.walk;
    const location = store.directory.require(this.id);
    const column = store.tableOf(clusterAt(location)).column(field);
    return readField(store, clusterAt(location), laneAt(location), column) as Row[K];
  }

  private get core(): Core {
    if (this.loadedSlot !== this.slot) this.load();
    return this.body;
  }

  private get matchedCore(): Core {
    if (!this.walk.filter.centers) return this.core;
    this.matched.shrinkTo(this.core);
    return this.matched;
  }

  private readNormal(): Float64Array {
    if (Number.isNaN(this.distance)) return this.normal.fill(Number.NaN);
    this.walk.metric?.writeNormal(this.matchedCore, this.normal);
    return this.normal;
  }

  private load(): void {
    if (this.address === 0) fail('INVALID_QUERY', 'there is no current hit until moveNext() returns true');
    const { store } = this.walk;
    const table = store.tableOf(this.address);
    this.body.read(store.arena, table, this.address, this.slot);
    this.ordinal = table.ordinal;
    this.loadedSlot = this.slot;
  }
}
