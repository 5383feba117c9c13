import type { Archetype } from '../storage/archetype.js';
import type { Watcher } from '../storage/clock.js';
import { type FieldValue, readField } from '../storage/entities.js';
import { fail } from '../storage/errors.js';
import { clusterAt, laneAt } from '../storage/lanes.js';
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
  /** Set once `body` is read. */
  private archetype: Archetype | undefined = undefined;
  private isWatching = false;
  private readonly watcher: Watcher = {
    settle: (): void => {
      this.isWatching = false;
      if (this.address !== 0) this.load();
    },
  };

  /** @internal */
  constructor(walk: Walk, faces: readonly T[]) {
    this.walk = walk;
    this.faces = faces;
  }

  /** @internal Geometry is read only if it is asked for, or before a write could change it. */
  moveTo(cluster: number, lane: number, id: number): void {
    this.id = id;
    this.address = cluster;
    this.slot = lane;
    this.archetype = undefined;
    if (!this.isWatching) this.watch();
  }

  /** The entity's table. */
  get table(): T {
    return this.faces[(this.archetype ?? this.load()).ordinal];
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
    if (this.archetype === undefined) this.load();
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

  private watch(): void {
    this.walk.store.clock.watch(this.watcher);
    this.isWatching = true;
  }

  private load(): Archetype {
    if (this.archetype !== undefined) return this.archetype;
    if (this.address === 0) fail('INVALID_QUERY', 'there is no current hit until moveNext() returns true');
    const { store } = this.walk;
    this.archetype = store.tableOf(this.address);
    this.body.read(store.arena, this.archetype, this.address, this.slot);
    return this.archetype;
  }
}
