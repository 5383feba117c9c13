// The drains of a walk in the past that read more than ids.

import { show } from '../../storage/base/checks.js';
import { fail } from '../../storage/base/errors.js';
import { readNumber } from '../../storage/entities/page.js';
import { type FieldValue, readField } from '../../storage/entities/values.js';
import { clusterAt, laneAt } from '../../storage/layout/lanes.js';
import { Kind } from '../../storage/schema/field-types.js';
import { centerOfAim } from '../cursor/drains.js';
import type { DerivedColumn, FillTarget } from '../cursor/fill-columns.js';
import type { Metric } from '../search/metric.js';
import type { PastBody } from './past-body.js';
import type { PastWalk } from './past-walk.js';

type Columns = Readonly<Record<string, FillTarget | undefined>>;

const NO_ROOM = new Float64Array(0);

const DERIVED: Record<DerivedColumn, (body: PastBody, metric: Metric | undefined) => number> = {
  id: (body) => body.id,
  x: (body) => body.center(0),
  y: (body) => body.center(1),
  z: (body) => body.center(2),
  minX: (body) => body.min(0),
  minY: (body) => body.min(1),
  minZ: (body) => body.min(2),
  maxX: (body) => body.max(0),
  maxY: (body) => body.max(1),
  maxZ: (body) => body.max(2),
  distance: (body, metric) => body.distance(metric),
  normalX: (body, metric) => body.normal(metric, 0),
  normalY: (body, metric) => body.normal(metric, 1),
  normalZ: (body, metric) => body.normal(metric, 2),
};

/** Geometry is as it was, and fields are as they are. A table that lacks a field gives NaN. */
function readColumn({ store, aim }: PastWalk, body: PastBody, name: string): FieldValue {
  const column = body.table.findColumn(name);
  if (column === undefined)
    return Object.hasOwn(DERIVED, name) ? DERIVED[name as DerivedColumn](body, aim.metric) : Number.NaN;
  if (column.kind === Kind.geometry) return body.columns[column.index];
  const location = store.directory.require(body.id);
  return column.kind < Kind.string
    ? readNumber(store.arena, clusterAt(location), laneAt(location), column)
    : readField(store, clusterAt(location), laneAt(location), column);
}

/** `body` is scratch space, here and below. */
export function fill(walk: PastWalk, body: PastBody, ids: Float64Array, columns: Columns | undefined): number {
  // The ordinary cursor checks the names, and the kinds of array.
  if (columns !== undefined) walk.present.fill(NO_ROOM, columns);
  for (const name in columns) {
    const target = columns[name];
    if (target === undefined || target.length >= ids.length) continue;
    fail('INVALID_QUERY', `fill: column ${name} must be at least as long as ids (${ids.length}), got ${show(target)}`);
  }
  let count = 0;
  for (; count < ids.length && walk.take(body, ids.length - count); count++) {
    ids[count] = body.id;
    for (const name in columns) {
      const target = columns[name];
      if (target !== undefined) target[count] = readColumn(walk, body, name);
    }
  }
  return count;
}

export function takeIds(walk: PastWalk, body: PastBody): number[] {
  const ids: number[] = [];
  while (walk.take(body, Infinity)) ids.push(body.id);
  return ids;
}

export function closest(walk: PastWalk, body: PastBody): number | undefined {
  const { center } = walk.aim;
  if (center === undefined)
    fail('INVALID_QUERY', 'closest() needs an aim with one centre, which circles and convex lack');
  const x = centerOfAim(center.minX, center.maxX);
  const y = centerOfAim(center.minY, center.maxY);
  const z = centerOfAim(center.minZ, center.maxZ);
  let bestId = Infinity;
  let bestSquared = Infinity;
  while (walk.take(body, Infinity)) {
    const gapZ = center.is3D && body.table.axes === 3 ? body.center(2) - z : 0;
    const squared = (body.center(0) - x) ** 2 + (body.center(1) - y) ** 2 + gapZ ** 2;
    if (squared > bestSquared || (squared === bestSquared && body.id > bestId)) continue;
    bestId = body.id;
    bestSquared = squared;
  }
  return bestId === Infinity ? undefined : bestId;
}
