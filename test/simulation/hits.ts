// What an aim must yield, and what each hit must say about itself.
import assert from 'node:assert/strict';
import type { Hit } from 'hinterland';
import { type Aim, aimCursor, type RayAim } from '../support/aims.js';
import { type Body, boundsOf, centerOf, lengthOf, surfaceDistance, type Vector } from '../support/bodies.js';
import { isSameValue } from '../support/fields.js';
import { type Filter, testedBody } from '../support/oracle.js';
import { isNormalAt } from '../support/rays.js';
import type { Simulation } from './simulation.js';

const NORMAL_TOLERANCE = 1e-6;

/** Ascending for a region, by distance otherwise. */
export function expectedIds(simulation: Simulation, aim: Aim, filter: Filter): number[] {
  if (aim.kind === 'ray') return checkedRayIds(simulation, aim, filter);
  return aim.kind === 'nearest' ? simulation.oracle.nearest(aim, filter) : simulation.oracle.region(aim, filter);
}

/** Rounding may decide a grazing hit, so the engine's own answer is checked against the oracle's brackets and used. */
function checkedRayIds(simulation: Simulation, aim: RayAim, filter: Filter): number[] {
  const contacts = simulation.oracle.ray(aim, filter);
  const cursor = aimCursor(simulation.query(filter), aim);
  const ids: number[] = [];
  let previous = { id: 0, distance: 0 };
  while (cursor.moveNext()) {
    const { id, distance } = cursor.current;
    const contact = contacts.get(id);
    if (!contact) assert.fail(`the ray hit ${id}, which it misses or has already hit`);
    const isWithin = distance >= contact.earliest && distance <= contact.latest;
    if (!isWithin) assert.fail(`the ray hit ${id} at ${distance}, outside ${contact.earliest} to ${contact.latest}`);
    const isInOrder = distance > previous.distance || (distance === previous.distance && id > previous.id);
    if (!isInOrder) assert.fail(`the ray hit ${id} at ${distance} after ${previous.id} at ${previous.distance}`);
    contacts.delete(id);
    ids.push(id);
    previous = { id, distance };
  }
  for (const [id, { certain, earliest }] of contacts) if (certain) assert.fail(`the ray missed ${id} at ${earliest}`);
  return ids;
}

export function checkHit(simulation: Simulation, hit: Hit, aim: Aim, filter: Filter): void {
  const entity = simulation.oracle.get(hit.id);
  const { min, max } = boundsOf(entity.body);
  const actual = [hit.x, hit.y, hit.z, hit.minX, hit.minY, hit.minZ, hit.maxX, hit.maxY, hit.maxZ];
  const expected = [...centerOf(entity.body), ...min, ...max];
  if (actual.some((value, i) => value !== expected[i])) assert.fail(`hit ${hit.id} is at ${actual}, not ${expected}`);
  if (hit.table !== simulation.table(entity.table)) assert.fail(`hit ${hit.id} names the wrong table`);
  for (const name in entity.values) {
    const value = entity.values[name];
    if (!isSameValue(hit.get(name), value)) assert.fail(`${name} of hit ${hit.id} is ${hit.get(name)}, not ${value}`);
  }
  if (aim.kind !== 'ray' && !('center' in aim)) return;

  const body = testedBody(filter)(entity);
  const normal = [hit.normalX, hit.normalY, hit.normalZ];
  if (aim.kind !== 'ray') assert.equal(hit.distance, surfaceDistance(body, aim.center));
  const facesAim =
    aim.kind === 'ray'
      ? hit.distance === 0 || isNormalAt(body, aim, hit.distance, normal)
      : pointsTowards(body, aim.center, normal);
  const isUnit = Math.abs(lengthOf(normal) - 1) < NORMAL_TOLERANCE;
  if (!facesAim || !isUnit) assert.fail(`hit ${hit.id} at distance ${hit.distance} has the normal ${normal}`);
}

/** From inside the core, any direction leads out. */
function pointsTowards(body: Body, point: Vector, normal: Vector): boolean {
  const offset = point
    .slice(0, body.dimensions)
    .map((value, axis) => value - Math.min(Math.max(value, body.min[axis]), body.max[axis]));
  const length = lengthOf(offset);
  return length === 0 || offset.every((value, axis) => Math.abs(value / length - normal[axis]) < NORMAL_TOLERANCE);
}
