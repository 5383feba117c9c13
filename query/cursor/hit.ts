import { fail } from '../../storage/base/errors.js';
import { doubleColumn, hasWideIds, idAt, idColumn } from '../../storage/entities/page.js';
import { type FieldValue, readField } from '../../storage/entities/values.js';
import { Cluster, Lane } from '../../storage/layout/clusters.js';
import { clusterAt, laneAt } from '../../storage/layout/lanes.js';
import type { Arena } from '../../storage/memory/arena.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import { Body } from '../search/body.js';
import { clusterIdOf } from './cluster-view.js';
import type { Walk } from './walk.js';

/**
 * The entity that `moveNext` stopped at. One object serves every hit, so copy what you need before the next step.
 * Its geometry stays as it was when it was yielded, whatever you write meanwhile.
 */
export class Hit<T = unknown, Row = Record<string, FieldValue>> {
  /** The entity's id. */
  readonly id: number = Number.NaN;
  private address = 0;
  /** Where that cluster's ids start in `arena.i32`. */
  private ids = 0;
  private lane = 0;
  /** Where that cluster's x column starts in `arena.f64`, if it has one. */
  private xs = 0;
  private stride = 0;
  private archetype: Archetype | undefined = undefined;
  private readonly walk: Walk;
  private readonly arena: Arena;
  private readonly publicTables: readonly T[];
  private readonly body: Body;
  /** The lane of that cluster whose geometry is in `body`, or -1. */
  private loadedLane = -1;
  /** True while nothing has been written since the hit was yielded, so its page can still be read in place. */
  private isWatching = false;

  /** @internal */
  constructor(walk: Walk, publicTables: readonly T[]) {
    this.walk = walk;
    this.body = new Body(walk.filter.centers);
    this.arena = walk.store.arena;
    this.publicTables = publicTables;
  }

  /** @internal The quick part of `moveNext`. Geometry is read only if it is asked for, or before a write. */
  step(): boolean {
    const { walk } = this;
    if (walk.isStepping === false) return false;
    // `lowestBit` and `dropFirstLane` are written out, since their checks would be a third of a step.
    const { low, high } = walk;
    let lane = 63;
    if (low !== 0) {
      lane = 31 - Math.clz32(low & -low);
      walk.low = low & ((low - 1) | 0);
    } else if (high !== 0) {
      lane -= Math.clz32(high & -high);
      walk.high = high & ((high - 1) | 0);
    } else return false;
    this.lane = lane;
    (this as { id: number }).id = this.arena.i32[(this.ids + lane) | 0] >>> 0;
    return true;
  }

  /** @internal The rest of `moveNext`. */
  refill(): boolean {
    const { walk } = this;
    walk.sync();
    if (!walk.advance(1)) return false;
    if (this.isWatching === false) walk.store.clock.watch(this);
    this.isWatching = walk.isStepping = true;
    this.address = walk.cluster;
    this.ids = idColumn(this.arena.i32, walk.cluster);
    this.loadedLane = -1;
    this.archetype = undefined;
    this.step();
    if (hasWideIds(this.arena.i32, walk.cluster)) {
      // `step` reads only the low bits, so each of these hits comes through here.
      walk.isStepping = false;
      (this as { id: number }).id = idAt(this.arena, walk.cluster, this.lane);
    }
    return true;
  }

  /** @internal */
  beforeChange(): void {
    this.isWatching = this.walk.isStepping = false;
    if (this.loadedLane !== this.lane) this.load();
  }

  /** The entity's lane in its cluster, from 0 to 63. */
  get slot(): number {
    return this.lane;
  }

  /** The entity's table. */
  get table(): T {
    return this.publicTables[this.loaded.table.ordinal];
  }

  /** The id of its cluster, which lasts until the next write or `tick()`. */
  get cluster(): number {
    const { store } = this.walk;
    // The cluster may have been evicted since.
    return clusterIdOf(store, !store.isPersistent ? this.address : clusterAt(store.directory.require(this.id)));
  }

  /** The x of its centre. */
  get x(): number {
    return this.center(0);
  }

  /** The y of its centre. */
  get y(): number {
    return this.center(1);
  }

  /** The z of its centre; 0 in a 2D table. */
  get z(): number {
    return this.loaded.center(2);
  }

  /** The lowest x of its body. */
  get minX(): number {
    return this.loaded.min(0);
  }

  /** The lowest y of its body. */
  get minY(): number {
    return this.loaded.min(1);
  }

  /** The lowest z of its body; 0 in a 2D table. */
  get minZ(): number {
    return this.loaded.min(2);
  }

  /** The highest x of its body. */
  get maxX(): number {
    return this.loaded.max(0);
  }

  /** The highest y of its body. */
  get maxY(): number {
    return this.loaded.max(1);
  }

  /** The highest z of its body; 0 in a 2D table. */
  get maxZ(): number {
    return this.loaded.max(2);
  }

  /** To its surface from a round aim's centre, or along a ray; 0 from inside. NaN under any other aim. */
  get distance(): number {
    return this.loaded.distance(this.walk.metric);
  }

  /** The x of the unit vector out of the body, for the aims that have a `distance`. */
  get normalX(): number {
    return this.loaded.normal(this.walk.metric, 0);
  }

  /** The y of that vector. */
  get normalY(): number {
    return this.loaded.normal(this.walk.metric, 1);
  }

  /** The z of that vector. */
  get normalZ(): number {
    return this.loaded.normal(this.walk.metric, 2);
  }

  /** The present value of a column. Throws if the entity has been despawned. */
  get<K extends keyof Row & string>(field: K): Row[K] {
    const { store } = this.walk;
    if (this.isWatching === true) return readField(store, this.address, this.lane, this.open().column(field)) as Row[K];
    const location = store.directory.require(this.id);
    const column = store.tableOf(clusterAt(location)).column(field);
    return readField(store, clusterAt(location), laneAt(location), column) as Row[K];
  }

  private center(axis: number): number {
    if (this.isWatching === false || this.open().isBox === true || this.xs === 0) return this.loaded.center(axis);
    return this.walk.store.arena.f64[this.xs + axis * this.stride + this.lane];
  }

  /** The table of the present cluster. Only while it is being watched, when nothing has been written. */
  private open(): Archetype {
    if (this.archetype !== undefined) return this.archetype;
    const { store } = this.walk;
    const table = store.tableOf(this.address);
    this.xs = table.isF32 ? 0 : doubleColumn(store.arena.i32, this.address, Lane.geometry);
    this.stride = store.arena.i32[this.address + Cluster.capacity];
    this.archetype = table;
    return table;
  }

  private get loaded(): Body {
    if (this.loadedLane !== this.lane) this.load();
    return this.body;
  }

  private load(): void {
    if (this.address === 0) fail('INVALID_QUERY', 'there is no current hit until moveNext() returns true');
    const { store } = this.walk;
    this.body.read(store.arena, store.tableOf(this.address), this.address, this.lane);
    this.loadedLane = this.lane;
  }
}
