// The blocks of cluster indexes against the aim, four boxes a step. It errs only towards admitting.

import { Limit, RunFlag } from '../../../layout/clusters';
import { Block, BlockColumn, EntryGroup } from '../../../layout/grid';
import { AimFlag, Plane, Scratch } from '../../../layout/scratch';
import {
  cellOrigin,
  cellsPerUnit,
  get,
  groupOf,
  loadGroup,
  pointer,
  put,
  ROW_BYTES,
  rowAt,
  scratch,
} from '../common/memory';
import { touchBlocks } from '../common/prefetch';
import { isYes, No, spreadWord, Yes } from '../common/vectors';
import { passesFilter } from './entries';
import { planeAt } from './exact';
import { depthOf, noiseOf, unitNormal } from './planes';

/** Far more than f32 arithmetic can be off by, as a fraction. */
const F32_SLACK: f64 = 2 ** -18;
/** Keeps the aim's sides finite as f32, so that no gap is NaN. */
const MAX_SIDE_CELLS: f64 = 2 ** 127;

/** The aim's squared radius in cells, a little too large and a little too small. */
function squaredRadii(): v128 {
  const radius = get<f64>(scratch, Scratch.aimRadius) * cellsPerUnit;
  const both = f64x2.mul(f64x2.splat(radius * radius), f64x2(1 + F32_SLACK, 1 - F32_SLACK));
  return f32x4.min(f32x4.demote_f64x2_zero(both), f32x4(Infinity, f32.MAX_VALUE, 0, 0));
}

/** Two coordinates of one of the aim's corners, in cells. */
function cornerInCells(offset: i32): v128 {
  const cells = f64x2.mul(get<v128>(scratch, offset), f64x2.splat(cellsPerUnit));
  return f64x2.max(f64x2.min(cells, f64x2.splat(MAX_SIDE_CELLS)), f64x2.splat(-MAX_SIDE_CELLS));
}

/** Such a corner as two f32, relative to a block's cell. */
function fromCell(corner: v128, cell: v128): v128 {
  return f32x4.demote_f64x2_zero(f64x2.sub(corner, f64x2.convert_low_i32x4_s(cell)));
}

/** Read as integers, f32 compare alike wherever one of them is positive, and that takes one instruction. */
function squaredGap(first: v128, second: v128): v128 {
  const gap = i32x4.max_s(i32x4.max_s(first, second), i32x4.splat(0));
  return f32x4.mul(gap, gap);
}

/** How deep the corners of four boxes lie along one axis: the deepest, or else the shallowest. */
function depthAlong(group: usize, axis: i32, normal: f64, deepest: bool): v128 {
  const side = normal > 0 === deepest ? BlockColumn.max : BlockColumn.min;
  return f32x4.mul(loadGroup(group, side + axis), f32x4.splat(<f32>normal));
}

/** In cells, from a plane through the block's origin. */
function cornerDepths(group: usize, plane: usize, deepest: bool): v128 {
  const x = depthAlong(group, 0, unitNormal(plane, 0), deepest);
  const flat = f32x4.add(x, depthAlong(group, 1, unitNormal(plane, 1), deepest));
  // A 2D cluster spans all z, which an upright plane must not turn into NaN.
  return unitNormal(plane, 2) === 0 ? flat : f32x4.add(flat, depthAlong(group, 2, unitNormal(plane, 2), deepest));
}

/** For a convex aim: the admitted children of a group, with `flagBits` if contained. NaN is admitted and not contained. */
function testPlanes(block: usize, group: usize, flagBits: v128): v128 {
  const originX = cellOrigin(block, 0);
  const originY = cellOrigin(block, 1);
  const originZ = cellOrigin(block, 2);
  const end = planeAt(get<i32>(scratch, Scratch.planeCount));
  let isOutside = i32x4.splat(0);
  let flags = v128.and(flagBits, i32x4.splat(RunFlag.contained));
  for (let plane = planeAt(0); plane < end; plane += pointer(Plane.words)) {
    const depth = depthOf(plane, originX, originY, originZ) * cellsPerUnit;
    const slack = noiseOf(plane, originX, originY, originZ) * cellsPerUnit + abs(depth) * F32_SLACK;
    isOutside = v128.or(isOutside, f32x4.lt(cornerDepths(group, plane, true), f32x4.splat(<f32>(-depth - slack))));
    flags = v128.and(flags, f32x4.gt(cornerDepths(group, plane, false), f32x4.splat(<f32>(slack - depth))));
  }
  return v128.andnot(v128.or(loadGroup(group, BlockColumn.child), flags), isOutside);
}

/** Writes each of four children, and steps past those that are admitted. A branch here would often be mispredicted. */
function append(start: usize, children: v128, stride: v128): usize {
  const steps = v128.and(i32x4.gt_u(children, i32x4.splat(RunFlag.all)), stride);
  const second = start + <usize>i32x4.extract_lane(steps, 0);
  const third = second + <usize>i32x4.extract_lane(steps, 1);
  const fourth = third + <usize>i32x4.extract_lane(steps, 2);
  v128.store32_lane(start, children, 0);
  v128.store32_lane(second, children, 1);
  v128.store32_lane(third, children, 2);
  v128.store32_lane(fourth, children, 3);
  return fourth + <usize>i32x4.extract_lane(steps, 3);
}

/** `IsPlain` means a 2D box or circle with no filter. */
function scanBlocksAs<IsPlain>(aimFlags: i32): usize {
  const is3D = !isYes<IsPlain>() && (aimFlags & AimFlag.is3D) !== 0;
  const radii = squaredRadii();
  const outer = spreadWord(radii, 0);
  const inner = spreadWord(radii, 1);
  const lowCorner = cornerInCells(Scratch.aimMin);
  const highCorner = cornerInCells(Scratch.aimMax);
  const bottom = scratch + pointer(Scratch.pendingBlocks);
  const full = rowAt(Limit.scratchRuns - Limit.indexFanOut - 1);
  let top = bottom + pointer(get<i32>(scratch, Scratch.pendingBlockCount));
  if (!isYes<IsPlain>()) put<i32>(scratch, Scratch.touched, touchBlocks(bottom, top));
  let row = rowAt(0);
  do {
    top -= 4;
    const block = pointer(load<i32>(top));
    const low = fromCell(lowCorner, get<v128>(block, Block.cell));
    const high = fromCell(highCorner, get<v128>(block, Block.cell));
    const minX = spreadWord(low, 0);
    const minY = spreadWord(low, 1);
    const maxX = spreadWord(high, 0);
    const maxY = spreadWord(high, 1);
    const minZ = is3D
      ? spreadWord(fromCell(cornerInCells(Scratch.aimMin + 4), get<v128>(block, Block.cell + 2)), 0)
      : low;
    const maxZ = is3D
      ? spreadWord(fromCell(cornerInCells(Scratch.aimMax + 4), get<v128>(block, Block.cell + 2)), 0)
      : low;
    // Clusters go to the rows, and lower blocks back on the stack.
    const holdsClusters = get<i32>(block, Block.height) === 0;
    const stride = i32x4.splat(holdsClusters ? <i32>ROW_BYTES : 4);
    const flagBits = i32x4.splat(holdsClusters ? RunFlag.contained : 0);
    const end = groupOf(block, get<i32>(block, Block.count) + EntryGroup.entries - 1);
    let target = holdsClusters ? row : top;
    let group = groupOf(block, 0);
    do {
      let children: v128;
      if (!isYes<IsPlain>() && aimFlags & AimFlag.convex) children = testPlanes(block, group, flagBits);
      else {
        const lowX = loadGroup(group, BlockColumn.min);
        const lowY = loadGroup(group, BlockColumn.min + 1);
        const highX = loadGroup(group, BlockColumn.max);
        const highY = loadGroup(group, BlockColumn.max + 1);
        let near = f32x4.add(
          squaredGap(f32x4.sub(lowX, maxX), f32x4.sub(minX, highX)),
          squaredGap(f32x4.sub(lowY, maxY), f32x4.sub(minY, highY)),
        );
        const far = f32x4.add(
          squaredGap(f32x4.sub(minX, lowX), f32x4.sub(highX, maxX)),
          squaredGap(f32x4.sub(minY, lowY), f32x4.sub(highY, maxY)),
        );
        let flags = v128.and(f32x4.le(far, inner), flagBits);
        if (is3D) {
          const lowZ = loadGroup(group, BlockColumn.min + 2);
          const highZ = loadGroup(group, BlockColumn.max + 2);
          near = f32x4.add(near, squaredGap(f32x4.sub(lowZ, maxZ), f32x4.sub(minZ, highZ)));
          const farWithZ = f32x4.add(far, squaredGap(f32x4.sub(minZ, lowZ), f32x4.sub(highZ, maxZ)));
          const inXY = i32x4.mul(flags, i32x4.splat(RunFlag.containedInXY));
          flags = v128.or(inXY, v128.and(flags, f32x4.le(farWithZ, inner)));
        }
        children = v128.and(v128.or(loadGroup(group, BlockColumn.child), flags), f32x4.le(near, outer));
      }
      if (!isYes<IsPlain>()) children = v128.and(children, passesFilter(group, aimFlags));
      target = inline.always(append(target, children, stride));
      group += pointer(EntryGroup.words);
    } while (group < end);
    if (holdsClusters) row = target;
    else top = target;
  } while (top > bottom && row <= full);
  put<i32>(scratch, Scratch.pendingBlockCount, <i32>((top - bottom) >> 2));
  return row;
}

/**
 * Scans the pending blocks, of which there is at least one, and those below them, until none is left or the rows are
 * full. Each admitted cluster gets a row, with `RunFlag` bits in its address. Returns where the rows end.
 */
export function scanBlocks(aimFlags: i32): usize {
  const isPlain = !(aimFlags & (AimFlag.is3D | AimFlag.prunes | AimFlag.convex));
  return isPlain ? scanBlocksAs<Yes>(aimFlags) : scanBlocksAs<No>(aimFlags);
}
