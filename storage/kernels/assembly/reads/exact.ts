// The f64 tests that define a match. They decide the filter's ties, and whole clusters that it cannot cover.

import { Cluster, Shape } from '../../../layout/clusters';
import { AimFlag, Plane, Scratch } from '../../../layout/scratch';
import { axisCount, firstLane, get, loadGeometry, pointer, scratch } from '../common/memory';
import { middleOf } from '../common/vectors';

/** One side of two bodies' cores: the centre of a round body, or of any body under `match: 'center'`. */
export function coreSide(cluster: usize, flags: i32, axis: i32, lane: i32, upper: bool, centers: bool): v128 {
  if (!(flags & Shape.box)) return loadGeometry(cluster, flags, axis, lane);
  const axes = axisCount(flags);
  if (!centers) return loadGeometry(cluster, flags, upper ? axes + axis : axis, lane);
  return middleOf(loadGeometry(cluster, flags, axis, lane), loadGeometry(cluster, flags, axes + axis, lane));
}

export function bodyRadius(cluster: usize, flags: i32, lane: i32, centers: bool): v128 {
  return flags & Shape.box || centers ? f64x2.splat(0) : loadGeometry(cluster, flags, axisCount(flags), lane);
}

/** Along one axis, from two bodies' cores to the aim's; 0 where they overlap. */
function gapToAim(cluster: usize, flags: i32, axis: i32, lane: i32, centers: bool): v128 {
  const lower = coreSide(cluster, flags, axis, lane, false, centers);
  const upper = flags & Shape.box && !centers ? coreSide(cluster, flags, axis, lane, true, false) : lower;
  const beyond = f64x2.sub(lower, f64x2.splat(get<f64>(scratch, Scratch.aimMax + axis * 2)));
  const before = f64x2.sub(f64x2.splat(get<f64>(scratch, Scratch.aimMin + axis * 2)), upper);
  return f64x2.max(f64x2.max(beyond, before), f64x2.splat(0));
}

/** The gaps on all the axes that count, squared if `round`, and summed. */
function totalGap(cluster: usize, flags: i32, aimFlags: i32, lane: i32, round: bool): v128 {
  const centers = (aimFlags & AimFlag.centers) !== 0;
  const x = gapToAim(cluster, flags, 0, lane, centers);
  const y = gapToAim(cluster, flags, 1, lane, centers);
  const z = aimFlags & AimFlag.is3D && flags & Shape.is3D ? gapToAim(cluster, flags, 2, lane, centers) : f64x2.splat(0);
  // Squaring would lose a tiny gap between two boxes to underflow.
  if (!round) return f64x2.add(f64x2.add(x, y), z);
  return f64x2.add(f64x2.add(f64x2.mul(x, x), f64x2.mul(y, y)), f64x2.mul(z, z));
}

export function overlapExactly(cluster: usize, lanes: u64): u64 {
  const flags = get<i32>(cluster, Cluster.flags);
  const aimFlags = get<i32>(scratch, Scratch.aimFlags);
  const centers = (aimFlags & AimFlag.centers) !== 0;
  const round = (aimFlags & AimFlag.round) !== 0 || !(flags & Shape.box || centers);
  const aimRadius = f64x2.splat(get<f64>(scratch, Scratch.aimRadius));
  let hits: u64 = 0;
  for (let rest = lanes; rest; rest &= ~((<u64>3) << ctz(rest))) {
    const lane = firstLane(rest);
    const radiusSum = f64x2.add(bodyRadius(cluster, flags, lane, centers), aimRadius);
    const touching = f64x2.le(totalGap(cluster, flags, aimFlags, lane, round), f64x2.mul(radiusSum, radiusSum));
    hits |= (<u64>i64x2.bitmask(touching)) << (<u64>lane);
  }
  return hits & lanes;
}

export function planeAt(index: i32): usize {
  return scratch + pointer(Scratch.planes + index * Plane.words);
}

export function insidePlanesExactly(cluster: usize, lanes: u64): u64 {
  const flags = get<i32>(cluster, Cluster.flags);
  const centers = (get<i32>(scratch, Scratch.aimFlags) & AimFlag.centers) !== 0;
  let outside: u64 = 0;
  for (let rest = lanes; rest; ) {
    const lane = firstLane(rest) & ~1;
    rest &= ~((<u64>3) << (<u64>lane));
    const radius = bodyRadius(cluster, flags, lane, centers);
    for (let index = 0; index < get<i32>(scratch, Scratch.planeCount); index++) {
      const plane = planeAt(index);
      let depth = f64x2.splat(0);
      for (let axis = 0; axis < axisCount(flags); axis++) {
        const normal = get<f64>(plane, Plane.normal + axis * 2);
        const corner = coreSide(cluster, flags, axis, lane, normal > 0, centers);
        depth = f64x2.add(depth, f64x2.mul(corner, f64x2.splat(normal)));
      }
      depth = f64x2.add(depth, f64x2.splat(get<f64>(plane, Plane.offset)));
      depth = f64x2.add(depth, f64x2.mul(radius, f64x2.splat(get<f64>(plane, Plane.length))));
      outside |= (<u64>i64x2.bitmask(f64x2.lt(depth, f64x2.splat(0)))) << (<u64>lane);
    }
  }
  return lanes & ~outside;
}
