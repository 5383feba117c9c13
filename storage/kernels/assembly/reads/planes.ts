// The narrowphase for convex aims: each lane's least depth inside any plane, in filter steps.

import { Cluster, Flag, Shape } from '../../../layout';
import { AimFlag, Plane, Scratch } from '../../../scratch';
import { axisCount, filterColumn, get, laneEnd, originOf, pointer, scratch } from '../memory';
import { BODY_RANGE, MAX_STEPS, quantize, stepsPerUnit } from '../quantize';
import { insidePlanesExactly, planeAt } from './exact';

/** Steps that rounding the coordinates, the normal and the products can add up to. */
const DEPTH_SLACK: f64 = 6;
/** Relative error of a depth that is summed in f64, which counts far from the origin. */
export const DEPTH_NOISE: f64 = 2 ** -50;

export function unitNormal(plane: usize, axis: i32): f64 {
  return get<f64>(plane, Plane.normal + axis * 2) * get<f64>(plane, Plane.inverseLength);
}

export function unitOffset(plane: usize): f64 {
  return get<f64>(plane, Plane.offset) * get<f64>(plane, Plane.inverseLength);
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
  for (let at: usize = 0; at < endByte; at += 16) v128.store(margins + at, splatSteps(MAX_STEPS));

  let slack = DEPTH_SLACK;
  for (let index = 0; index < get<i32>(scratch, Scratch.planeCount); index++) {
    const plane = planeAt(index);
    const alongX = unitNormal(plane, 0) * originOf(cluster, 0);
    const alongY = unitNormal(plane, 1) * originOf(cluster, 1);
    const alongZ = unitNormal(plane, 2) * originOf(cluster, 2);
    const originDepth = (alongX + alongY + alongZ + unitOffset(plane)) * scale;
    const noise = (abs(alongX) + abs(alongY) + abs(alongZ)) * scale * DEPTH_NOISE;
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

  const sure = lanesDeeperThan(margins, endByte, slack);
  const ties = lanesDeeperThan(margins, endByte, -slack) & ~sure & lanes;
  return (sure & lanes) | (ties ? insidePlanesExactly(cluster, ties) : 0);
}

function lanesDeeperThan(margins: usize, endByte: usize, steps: f64): u64 {
  const limit = splatSteps(steps);
  let lanes: u64 = 0;
  for (let at: usize = 0; at < endByte; at += 32) {
    const low = i16x8.gt_s(v128.load(margins + at), limit);
    const high = i16x8.gt_s(v128.load(margins + at + 16), limit);
    lanes |= (<u64>i8x16.bitmask(i8x16.narrow_i16x8_s(low, high))) << (<u64>(at >> 1));
  }
  return lanes;
}
