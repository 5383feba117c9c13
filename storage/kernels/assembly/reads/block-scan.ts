// One block of a cluster index against the aim, four boxes a step. It errs only towards admitting.

import { Block, BlockColumn } from '../../../layout/grid';
import { AimFlag, Plane, Scratch } from '../../../layout/scratch';
import { blockColumn, cellOrigin, cellsPerUnit, get, joinLanes, pointer, scratch } from '../common/memory';
import { isYes, joinHalves, No, spreadWord, Yes } from '../common/vectors';
import { passesFilter, pointInBlock } from './entries';
import { planeAt } from './exact';
import { depthOf, noiseOf, unitNormal } from './planes';

/** Far more than f32 arithmetic can be off by, as a fraction. */
const F32_SLACK: f64 = 2 ** -18;

/** The entries that a 3D aim contains when z is ignored, as it is for a 2D cluster. */
export let containedInXY: u32 = 0;

/** The aim's squared radius in cells, a little too large and a little too small: two f32, twice. */
export function squaredRadii(): v128 {
  const radius = get<f64>(scratch, Scratch.aimRadius) * cellsPerUnit;
  const both = f64x2.mul(f64x2.splat(radius * radius), f64x2(1 + F32_SLACK, 1 - F32_SLACK));
  return f32x4.pmin(f32x4.demote_f64x2_zero(both), f32x4(Infinity, f32.MAX_VALUE, 0, 0));
}

/** The aim's low sides on two axes, and then its high sides. They are finite, so that no gap is NaN. */
function aimSides(block: usize, axis: i32): v128 {
  const low = pointInBlock(block, Scratch.aimMin, axis);
  const sides = joinHalves(low, pointInBlock(block, Scratch.aimMax, axis));
  return f32x4.pmin(f32x4.pmax(sides, f32x4.splat(-f32.MAX_VALUE)), f32x4.splat(f32.MAX_VALUE));
}

/** Read as integers, f32 compare alike wherever one of them is positive, and that takes one instruction. */
function squaredGap(first: v128, second: v128): v128 {
  const gap = i32x4.max_s(i32x4.max_s(first, second), i32x4.splat(0));
  return f32x4.mul(gap, gap);
}

/** `IsPlain` means a 2D aim that looks at no category. */
function scanBoxes<IsPlain>(block: usize, aimFlags: i32, radii: v128): u64 {
  const is3D = !isYes<IsPlain>() && (aimFlags & AimFlag.is3D) !== 0;
  const outer = spreadWord(radii, 0);
  const inner = spreadWord(radii, 1);
  const usesCategories = !isYes<IsPlain>() && (aimFlags & AimFlag.usesCategories) !== 0;
  const xy = aimSides(block, 0);
  const z = is3D ? aimSides(block, 2) : xy;
  const minX = spreadWord(xy, 0);
  const minY = spreadWord(xy, 1);
  const maxX = spreadWord(xy, 2);
  const maxY = spreadWord(xy, 3);
  const count = get<i32>(block, Block.count);
  const stride = pointer(get<i32>(block, Block.capacity));
  let at = block + pointer(Block.columns);
  let admitted: u32 = 0;
  let contained: u32 = 0;
  let insideXY: u32 = 0;
  let entry = 0;
  do {
    const lowX = v128.load(at + stride * BlockColumn.min);
    const lowY = v128.load(at + stride * (BlockColumn.min + 1));
    const highX = v128.load(at + stride * BlockColumn.max);
    const highY = v128.load(at + stride * (BlockColumn.max + 1));
    let near = f32x4.add(
      squaredGap(f32x4.sub(lowX, maxX), f32x4.sub(minX, highX)),
      squaredGap(f32x4.sub(lowY, maxY), f32x4.sub(minY, highY)),
    );
    let far = f32x4.add(
      squaredGap(f32x4.sub(minX, lowX), f32x4.sub(highX, maxX)),
      squaredGap(f32x4.sub(minY, lowY), f32x4.sub(highY, maxY)),
    );
    if (is3D) {
      const minZ = spreadWord(z, 0);
      const maxZ = spreadWord(z, 2);
      const lowZ = v128.load(at + stride * (BlockColumn.min + 2));
      const highZ = v128.load(at + stride * (BlockColumn.max + 2));
      insideXY |= (<u32>i32x4.bitmask(f32x4.le(far, inner))) << entry;
      near = f32x4.add(near, squaredGap(f32x4.sub(lowZ, maxZ), f32x4.sub(minZ, highZ)));
      far = f32x4.add(far, squaredGap(f32x4.sub(minZ, lowZ), f32x4.sub(highZ, maxZ)));
    }
    const passed = v128.and(f32x4.le(near, outer), passesFilter(block, pointer(entry), usesCategories));
    const bits = <u32>i16x8.bitmask(i16x8.narrow_i32x4_s(passed, f32x4.le(far, inner)));
    admitted |= (bits & 15) << entry;
    contained |= (bits >> 4) << entry;
    at += 16;
    entry += 4;
  } while (entry < count);
  if (is3D) containedInXY = insideXY;
  return joinLanes(admitted & (<u32>-1 >> (32 - count)), contained);
}

/** How deep the corners of four boxes lie along one axis: the deepest, or else the shallowest. */
function depthAlong(block: usize, axis: i32, at: usize, normal: f64, deepest: bool): v128 {
  const side = normal > 0 === deepest ? BlockColumn.max : BlockColumn.min;
  return f32x4.mul(v128.load(blockColumn(block, side + axis) + at), f32x4.splat(<f32>normal));
}

/** In cells, from a plane through the block's origin. */
function cornerDepths(block: usize, at: usize, plane: usize, deepest: bool): v128 {
  const x = depthAlong(block, 0, at, unitNormal(plane, 0), deepest);
  const flat = f32x4.add(x, depthAlong(block, 1, at, unitNormal(plane, 1), deepest));
  // A 2D cluster spans all z, which an upright plane must not turn into NaN.
  return unitNormal(plane, 2) === 0 ? flat : f32x4.add(flat, depthAlong(block, 2, at, unitNormal(plane, 2), deepest));
}

/** `scanBoxes` for a convex aim. An infinite box gives NaN, which is admitted and not contained. */
function scanPlanes(block: usize, aimFlags: i32): u64 {
  const count = get<i32>(block, Block.count);
  const originX = cellOrigin(block, 0);
  const originY = cellOrigin(block, 1);
  const originZ = cellOrigin(block, 2);
  const end = planeAt(get<i32>(scratch, Scratch.planeCount));
  let admitted: u32 = 0;
  let contained: u32 = 0;
  for (let entry = 0; entry < count; entry += 4) {
    let passes = passesFilter(block, pointer(entry), (aimFlags & AimFlag.usesCategories) !== 0);
    let isInside = i32x4.splat(-1);
    for (let plane = planeAt(0); plane < end; plane += pointer(Plane.words)) {
      const depth = depthOf(plane, originX, originY, originZ) * cellsPerUnit;
      const slack = noiseOf(plane, originX, originY, originZ) * cellsPerUnit + abs(depth) * F32_SLACK;
      const deepest = cornerDepths(block, pointer(entry), plane, true);
      const shallowest = cornerDepths(block, pointer(entry), plane, false);
      passes = v128.andnot(passes, f32x4.lt(deepest, f32x4.splat(<f32>(-depth - slack))));
      isInside = v128.and(isInside, f32x4.gt(shallowest, f32x4.splat(<f32>(slack - depth))));
    }
    const bits = <u32>i16x8.bitmask(i16x8.narrow_i32x4_s(passes, isInside));
    admitted |= (bits & 15) << entry;
    contained |= (bits >> 4) << entry;
  }
  return joinLanes(admitted & (<u32>-1 >> (32 - count)), contained);
}

/** A bit for each entry that the aim and the filter admit, and in the high word for each that the aim contains. */
export function scanBlock(block: usize, aimFlags: i32, radii: v128): u64 {
  if (aimFlags & AimFlag.convex) return scanPlanes(block, aimFlags);
  const isPlain = !(aimFlags & (AimFlag.is3D | AimFlag.usesCategories));
  return isPlain ? scanBoxes<Yes>(block, aimFlags, radii) : scanBoxes<No>(block, aimFlags, radii);
}
