// The narrowphase for convex aims: each lane's least depth inside any plane, in filter steps.

import { Cluster, Flag, Shape } from '../../../layout/clusters';
import { AimFlag, Plane, Scratch } from '../../../layout/scratch';
import { axisCount, filterColumn, get, laneEnd, originOf, pointer, scratch } from '../common/memory';
import { BODY_RANGE, MAX_STEPS, quantize, stepsPerUnit } from '../common/quantize';
import { signBits } from '../common/vectors';
import { insidePlanesExactly, planeAt } from './exact';

/** Steps that rounding the coordinates, the normal and the products can add up to. */
const DEPTH_SLACK: f64 = 6;
/** Relative error of a depth that is summed in f64, which counts far from the origin. */
const DEPTH_NOISE: f64 = 2 ** -50;

export function unitNormal(plane: usize, axis: i32): f64 {
  return get<f64>(plane, Plane.normal + axis * 2) * get<f64>(plane, Plane.inverseLength);
}

/** How far inside a plane a point lies. */
export function depthOf(plane: usize, x: f64, y: f64, z: f64): f64 {
  const offset = get<f64>(plane, Plane.offset) * get<f64>(plane, Plane.inverseLength);
  return unitNormal(plane, 0) * x + unitNormal(plane, 1) * y + unitNormal(plane, 2) * z + offset;
}

/** How far off `depthOf` may be. */
export function noiseOf(plane: usize, x: f64, y: f64, z: f64): f64 {
  return (abs(unitNormal(plane, 0) * x) + abs(unitNormal(plane, 1) * y) + abs(unitNormal(plane, 2) * z)) * DEPTH_NOISE;
}

function splatSteps(steps: f64): v128 {
  return i16x8.splat(<i16>steps);
}

/** The column of the corner that lies furthest along the normal. */
function cornerColumn(cluster: usize, flags: i32, plane: usize, axis: i32): usize {
  return filterColumn(
    cluster,
    flags & Shape.box && get<f64>(plane, Plane.normal + axis * 2) > 0 ? axisCount(flags) + axis : axis,
  );
}

export function insidePlanes(cluster: usize, lanes: u64): u64 {
  const flags = get<i32>(cluster, Cluster.flags);
  const centers = (get<i32>(scratch, Scratch.aimFlags) & AimFlag.centers) !== 0;
  if (flags & Flag.exactOnly || (centers && flags & Shape.box)) return insidePlanesExactly(cluster, lanes);
  const scale = stepsPerUnit(cluster);
  const margins = scratch + pointer(Scratch.planeMargins);
  const endByte = <usize>((laneEnd(lanes) + 15) & ~15) * 2;
  const is3D = (flags & Shape.is3D) !== 0;
  const hasRadii = (flags & Flag.hasRadii) !== 0 && !(flags & Shape.box) && !centers;
  // Without radii it reads a column that it needs anyway, and masks that out.
  const radii = filterColumn(cluster, hasRadii ? axisCount(flags) : 0);
  const keepRadius = i16x8.splat(hasRadii ? -1 : 0);
  resetMargins(margins);
  resetMargins(margins + 64);

  const originX = originOf(cluster, 0);
  const originY = originOf(cluster, 1);
  const originZ = originOf(cluster, 2);
  let slack = DEPTH_SLACK;
  for (let index = 0; index < get<i32>(scratch, Scratch.planeCount); index++) {
    const plane = planeAt(index);
    const originDepth = depthOf(plane, originX, originY, originZ) * scale;
    const noise = noiseOf(plane, originX, originY, originZ) * scale;
    if (noise > DEPTH_SLACK) return insidePlanesExactly(cluster, lanes);
    if (originDepth > <f64>BODY_RANGE * 2) continue;
    slack = max(slack, DEPTH_SLACK + ceil(noise));
    const normalScale = get<f64>(plane, Plane.inverseLength) * (MAX_STEPS + 1);
    const normalXY = f64x2.mul(get<v128>(plane, Plane.normal), f64x2.splat(normalScale));
    const rest = f64x2(get<f64>(plane, Plane.normal + 4) * normalScale, originDepth);
    const steps = quantize(normalXY, rest, f64x2.splat(1));
    const offset = v128.shuffle<i16>(steps, steps, 6, 6, 6, 6, 6, 6, 6, 6);
    const xs = cornerColumn(cluster, flags, plane, 0);
    const ys = cornerColumn(cluster, flags, plane, 1);
    const zs = cornerColumn(cluster, flags, plane, 2);
    const normalX = v128.shuffle<i16>(steps, steps, 0, 0, 0, 0, 0, 0, 0, 0);
    const normalY = v128.shuffle<i16>(steps, steps, 2, 2, 2, 2, 2, 2, 2, 2);
    const normalZ = v128.shuffle<i16>(steps, steps, 4, 4, 4, 4, 4, 4, 4, 4);
    for (let at: usize = 0; at < endByte; at += 16) {
      let depth = v128.and(v128.load(radii + at), keepRadius);
      depth = i16x8.add(depth, i16x8.q15mulr_sat_s(v128.load(xs + at), normalX));
      depth = i16x8.add(depth, i16x8.q15mulr_sat_s(v128.load(ys + at), normalY));
      if (is3D) depth = i16x8.add(depth, i16x8.q15mulr_sat_s(v128.load(zs + at), normalZ));
      v128.store(margins + at, i16x8.min_s(v128.load(margins + at), i16x8.add_sat_s(depth, offset)));
    }
  }

  const sure = lanesDeeperThan(margins, slack);
  const ties = lanesDeeperThan(margins, -slack) & ~sure & lanes;
  return (sure & lanes) | (ties ? insidePlanesExactly(cluster, ties) : 0);
}

/** For 32 lanes. */
function resetMargins(margins: usize): void {
  v128.store(margins, splatSteps(MAX_STEPS));
  v128.store(margins, splatSteps(MAX_STEPS), 16);
  v128.store(margins, splatSteps(MAX_STEPS), 32);
  v128.store(margins, splatSteps(MAX_STEPS), 48);
}

/** A negative byte for each of 16 margins that is past the limit. */
function deeperAt(margins: usize, limit: v128): v128 {
  return i8x16.narrow_i16x8_s(i16x8.gt_s(v128.load(margins), limit), i16x8.gt_s(v128.load(margins, 16), limit));
}

function lanesDeeperThan(margins: usize, steps: f64): u64 {
  const limit = splatSteps(steps);
  return signBits(
    deeperAt(margins, limit),
    deeperAt(margins + 32, limit),
    deeperAt(margins + 64, limit),
    deeperAt(margins + 96, limit),
  );
}
