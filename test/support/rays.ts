// Rays by search instead of by formula, so that the oracle shares no algebra with the engine.
// The signed distance to a convex body is convex along a line: find its lowest point, then bisect towards each end.
// Doing so for the body grown and shrunk by a rounding error brackets the true distance.
import type { RayAim } from './aims.js';
import { type Body, lengthOf, middleOf, type Vector } from './bodies.js';

export interface RayContact {
  /** False when the ray only grazes, so that rounding may decide either way. */
  certain: boolean;
  earliest: number;
  latest: number;
}

const SEARCH_STEPS = 64;
const GOLDEN_SECTION = (3 - Math.sqrt(5)) / 2;

/** A body seen from the ray's origin, on the axes that both have. */
interface Target {
  min: number[];
  max: number[];
  heading: number[];
  reach: number;
  /** No part of the body is further from the origin than this. */
  extent: number;
  slack: number;
}

function targetOf(body: Body, { origin, direction, radius = 0 }: RayAim): Target {
  const axes = origin.slice(0, body.dimensions);
  const length = lengthOf(direction);
  const min = axes.map((start, axis) => body.min[axis] - start);
  const max = axes.map((start, axis) => body.max[axis] - start);
  const reach = body.radius + radius;
  const extent = Math.hypot(lengthOf(min), lengthOf(max)) + reach;
  const slack = 1e-9 * (1 + extent) + 4 * Number.EPSILON * lengthOf(axes);
  return { min, max, heading: axes.map((_, axis) => direction[axis] / length), reach, extent, slack };
}

/** Spares the search when, seen from above, the ray's whole line passes well to one side of the body. */
function passesWide(body: Body, { origin, direction, radius = 0 }: RayAim): boolean {
  const x = middleOf(body, 0) - origin[0];
  const y = middleOf(body, 1) - origin[1];
  const size = body.max[0] - body.min[0] + (body.max[1] - body.min[1]) + body.radius + radius;
  const margin = 1e-3 * (1 + Math.abs(x) + Math.abs(y));
  const sideways = Math.abs(x * direction[1] - y * direction[0]);
  return sideways > (size + margin) * Math.sqrt(direction[0] ** 2 + direction[1] ** 2);
}

function signedDistance({ min, max, heading, reach }: Target, travelled: number, skippedAxis = -1): number {
  let outsideSquared = 0;
  let deepest = -Infinity;
  for (let axis = 0; axis < min.length; axis++) {
    if (axis === skippedAxis) continue;
    const gap = Math.max(min[axis] - heading[axis] * travelled, heading[axis] * travelled - max[axis]);
    if (gap > 0) outsideSquared += gap * gap;
    deepest = Math.max(deepest, gap);
  }
  return (deepest > 0 ? Math.sqrt(outsideSquared) : deepest) - reach;
}

/** The lowest point, or the first one found that is surely inside, or any once all are surely outside. */
function lowPoint(target: Target, end: number): number {
  let low = 0;
  let high = end;
  for (let step = 0; step < SEARCH_STEPS; step++) {
    const inset = (high - low) * GOLDEN_SECTION;
    const early = signedDistance(target, low + inset);
    // The distance changes no faster than the ray travels.
    if (early <= -target.slack || early - (high - low) > target.slack) return low + inset;
    if (early <= signedDistance(target, high - inset)) high -= inset;
    else low += inset;
  }
  return low;
}

/** The point nearest `from`, on the way to `inside`, at which the signed distance is down to `level`. */
function crossing(target: Target, level: number, from: number, inside: number): number {
  if (signedDistance(target, from) <= level) return from;
  let out = from;
  let within = inside;
  for (let step = 0; step < SEARCH_STEPS; step++) {
    const middle = (out + within) / 2;
    if (signedDistance(target, middle) <= level) within = middle;
    else out = middle;
  }
  return within;
}

/** Contacts with no depth that must still count: through a face of a flat wall, or touching along an axis. */
function touchesExactly(target: Target, end: number): boolean {
  const { min, max, heading, reach, slack } = target;
  return heading.some((speed, axis) => {
    if (speed === 0) return false;
    const atFace = Math.max((speed > 0 ? min[axis] : max[axis]) / speed, 0);
    if ((speed > 0 ? max[axis] : -min[axis]) < 0) return false;
    const sideways = signedDistance(target, atFace, axis);
    if (Math.abs(speed) === 1 && [...min, ...max, reach].every((value) => Number.isInteger(value * 2))) {
      return sideways <= 0 && atFace <= end;
    }
    return sideways < -slack && atFace < end - slack;
  });
}

/** Where the ray first meets the body, or undefined if it clearly misses. */
export function rayContact(body: Body, ray: RayAim): RayContact | undefined {
  if (passesWide(body, ray)) return undefined;
  const target = targetOf(body, ray);
  const { slack } = target;
  const speed = lengthOf(target.heading);
  const end = speed === 0 ? 0 : Math.min(ray.maxDistance ?? Infinity, (target.extent + 1) / speed);
  const lowest = lowPoint(target, end);
  const depth = -signedDistance(target, lowest);
  if (depth < -slack) return undefined;
  const earliest = crossing(target, slack, 0, lowest);
  if (depth >= slack) return { certain: true, earliest, latest: crossing(target, -slack, 0, lowest) };
  return { certain: touchesExactly(target, end), earliest, latest: crossing(target, slack, end, lowest) };
}

/** Whether the plane with this normal, through the ray's position at `distance`, has the whole body behind it. */
export function isNormalAt(body: Body, ray: RayAim, distance: number, normal: Vector): boolean {
  const { min, max, heading, reach, slack } = targetOf(body, ray);
  let clearance = -reach;
  heading.forEach((speed, axis) => {
    clearance += normal[axis] * (speed * distance - (normal[axis] > 0 ? max[axis] : min[axis]));
  });
  return clearance >= -100 * slack;
}
