import { type FieldValue, readField } from '../../storage/entities/values.js';
import { clusterAt, laneAt } from '../../storage/layout/lanes.js';
import type { Store } from '../../storage/store.js';
import { clusterIdOf } from '../cursor/cluster-view.js';
import { Hit } from '../cursor/hit.js';
import type { Metric } from '../search/metric.js';
import type { PastBody } from './past-body.js';

/** The hit that a walk in the past stopped at. */
export interface PastHit<T> {
  readonly store: Store;
  readonly publicTables: readonly T[];
  readonly body: PastBody;
  metric: Metric | undefined;
}

/** Where the entity is stored now. */
function locate({ store, body }: PastHit<unknown>): number {
  return store.directory.require(body.id);
}

/** The `current` of a `RewoundCursor`. Its geometry is as it was; its fields, slot and cluster are as they are. */
export class RewoundHit<T = unknown, Row = Record<string, FieldValue>> extends Hit<T, Row> {
  declare id: number;
  /** Set while the cursor is aimed at a past tick. Otherwise every getter falls back to the ordinary `Hit`. */
  declare past: PastHit<T> | undefined;

  override get slot(): number {
    return this.past === undefined ? super.slot : laneAt(locate(this.past));
  }

  override get cluster(): number {
    return this.past === undefined ? super.cluster : clusterIdOf(this.past.store, clusterAt(locate(this.past)));
  }

  override get table(): T {
    return this.past === undefined ? super.table : this.past.publicTables[this.past.body.table.ordinal];
  }

  override get x(): number {
    return this.past === undefined ? super.x : this.past.body.center(0);
  }

  override get y(): number {
    return this.past === undefined ? super.y : this.past.body.center(1);
  }

  override get z(): number {
    return this.past === undefined ? super.z : this.past.body.center(2);
  }

  override get minX(): number {
    return this.past === undefined ? super.minX : this.past.body.min(0);
  }

  override get minY(): number {
    return this.past === undefined ? super.minY : this.past.body.min(1);
  }

  override get minZ(): number {
    return this.past === undefined ? super.minZ : this.past.body.min(2);
  }

  override get maxX(): number {
    return this.past === undefined ? super.maxX : this.past.body.max(0);
  }

  override get maxY(): number {
    return this.past === undefined ? super.maxY : this.past.body.max(1);
  }

  override get maxZ(): number {
    return this.past === undefined ? super.maxZ : this.past.body.max(2);
  }

  override get distance(): number {
    return this.past === undefined ? super.distance : this.past.body.distance(this.past.metric);
  }

  override get normalX(): number {
    return this.past === undefined ? super.normalX : this.past.body.normal(this.past.metric, 0);
  }

  override get normalY(): number {
    return this.past === undefined ? super.normalY : this.past.body.normal(this.past.metric, 1);
  }

  override get normalZ(): number {
    return this.past === undefined ? super.normalZ : this.past.body.normal(this.past.metric, 2);
  }

  override get<K extends keyof Row & string>(field: K): Row[K] {
    if (this.past === undefined) return super.get(field);
    const { store } = this.past;
    const location = locate(this.past);
    const column = store.tableOf(clusterAt(location)).column(field);
    return readField(store, clusterAt(location), laneAt(location), column) as Row[K];
  }
}
