// The f64 tests that define a match. They settle the filter's ties, and whole clusters that it cannot cover.

import { AimFlag, Cluster, Plane, Scratch, Shape } from '../../layout';
import { axisCount, firstLane, get, loadGeometry, pointer, scratch } from './memory';

/** One side of two bodies' cores: the centre of a round body, or of any body under `match: 'center'`. */
export function coreSide(cluster: usize, flags: i32, axis: i32, lane: i32, upper: bool, centers: bool): v128 {
  if (!(flags & Shape.box)) return loadGeometry(cluster, flags, axis, lane);
  const axes = axisCount(flags);
  if (!centers) return loadGeometry(cluster, flags, upper ? axes + axis : axis, lane);
  const sum = f64x2.add(loadGeometry(cluster, flags, axis, lane), loadGeometry(cluster, flags, axes + axis, lane));
  return f64x2.mul(sum, f64x2.splat(0.5));
}

export function bodyRadius(cluster: usize, flags: i32, lane: i32, centers: bool): v128 {
  return flags & Shape.box || centers ? f64x2.splat(0) : loadGeometry(cluster, flags, axisCount(flags), lane);
}

export function overlapExactly(cluster: usize, lanes: u64): u64 {
  const flags = get<i32>(cluster, Cluster.flags);
  const aimFlags = get<i32>(scratch, Scratch.aimFlags);
  const centers = (aimFlags & AimFlag.centers) !== 0;
  const axes = aimFlags & AimFlag.is3D ? axisCount(flags) : 2;
  const round = (aimFlags & AimFlag.round) !== 0 || !(flags & Shape.box || centers);
  const zero = f64x2.splat(0);
  let hits: u64 = 0;
  for (let rest = lanes; rest; ) {
    const lane = firstLane(rest) & ~1;
    rest &= ~((<u64>3) << (<u64>lane));
    let total = zero;
    for (let axis = 0; axis < axes; axis++) {
      const aimMin = f64x2.splat(get<f64>(scratch, Scratch.aimMin + axis * 2));
      const aimMax = f64x2.splat(get<f64>(scratch, Scratch.aimMax + axis * 2));
      const beyond = f64x2.sub(coreSide(cluster, flags, axis, lane, false, centers), aimMax);
      const before = f64x2.sub(aimMin, coreSide(cluster, flags, axis, lane, true, centers));
      const gap = f64x2.pmax(f64x2.pmax(beyond, before), zero);
      // Squaring would lose a tiny gap between two boxes to underflow.
      total = f64x2.add(total, round ? f64x2.mul(gap, gap) : gap);
    }
    const aimRadius = f64x2.splat(get<f64>(scratch, Scratch.aimRadius));
    const reach = f64x2.add(bodyRadius(cluster, flags, lane, centers), aimRadius);
    hits |= (<u64>i64x2.bitmask(f64x2.le(total, f64x2.mul(reach, reach)))) << (<u64>lane);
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
