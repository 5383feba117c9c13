// One block of a cluster index against the aim, four boxes a step. It errs only towards admitting.

import { Block, BlockColumn } from '../../../layout';
import { AimFlag, Scratch } from '../../../scratch';
import { blockColumn, cellOrigin, cellsPerUnit, get, joinLanes, pointer, scratch } from '../memory';
import { isYes, joinHalves, No, spreadWord, Yes } from '../vectors';
import { passesFilter, pointInBlock } from './entries';
import { planeAt } from './exact';
import { DEPTH_NOISE, unitNormal, unitOffset } from './planes';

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

function entriesAt(block: usize, column: i32, entry: i32): v128 {
  return v128.load(blockColumn(block, column) + pointer(entry));
}

/** Read as integers, f32 compare alike wherever one of them is positive, and that takes one instruction. */
function squaredGap(first: v128, second: v128): v128 {
  const gap = i32x4.max_s(i32x4.max_s(first, second), i32x4.splat(0));
  return f32x4.mul(gap, gap);
}

/** `IsPlain` means a 2D aim that looks at no category. */
function scanBoxes<IsPlain>(block: usize, aimFlags: i32, radii: v128): u64 {
  const is3D = !isYes<IsPlain>() && (aimFlags & AimFlag.is3D) !== 0;
  const isConvex = !isYes<IsPlain>() && (aimFlags & AimFlag.convex) !== 0;
  const outer = isConvex ? f32x4.splat(Infinity) : spreadWord(radii, 0);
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

/** Narrows the admitted entries to the planes. An infinite box gives NaN, which is admitted and not contained. */
function scanPlanes(block: usize, entries: u32): u64 {
  let admitted = entries;
  let inside: u32 = <u32>-1;
  for (let index = 0; index < get<i32>(scratch, Scratch.planeCount) && admitted; index++) {
    const plane = planeAt(index);
    let originDepth = unitOffset(plane);
    let noise: f64 = 0;
    for (let axis = 0; axis < 3; axis++) {
      const along = unitNormal(plane, axis) * cellOrigin(block, axis);
      originDepth += along;
      noise += abs(along) * DEPTH_NOISE;
    }
    const slack = (noise + abs(originDepth) * F32_SLACK) * cellsPerUnit;
    for (let entry = 0; entry < get<i32>(block, Block.count); entry += 4) {
      let deepest = f32x4.splat(<f32>(originDepth * cellsPerUnit + slack));
      let shallowest = f32x4.splat(<f32>(originDepth * cellsPerUnit - slack));
      for (let axis = 0; axis < 3; axis++) {
        if (unitNormal(plane, axis) === 0) continue;
        const normal = f32x4.splat(<f32>unitNormal(plane, axis));
        const low = f32x4.mul(entriesAt(block, BlockColumn.min + axis, entry), normal);
        const high = f32x4.mul(entriesAt(block, BlockColumn.max + axis, entry), normal);
        deepest = f32x4.add(deepest, f32x4.max(low, high));
        shallowest = f32x4.add(shallowest, f32x4.min(low, high));
      }
      admitted &= ~((<u32>i32x4.bitmask(f32x4.lt(deepest, f32x4.splat(0)))) << entry);
      inside &= ~((<u32>(~i32x4.bitmask(f32x4.gt(shallowest, f32x4.splat(0))) & 15)) << entry);
    }
  }
  containedInXY = inside;
  return joinLanes(admitted, inside);
}

/** A bit for each entry that the aim and the filter admit, and in the high word for each that the aim contains. */
export function scanBlock(block: usize, aimFlags: i32, radii: v128): u64 {
  if (!(aimFlags & (AimFlag.is3D | AimFlag.usesCategories | AimFlag.convex))) {
    return scanBoxes<Yes>(block, aimFlags, radii);
  }
  const found = scanBoxes<No>(block, aimFlags, radii);
  return aimFlags & AimFlag.convex ? scanPlanes(block, <u32>found) : found;
}
