// The scan of a cell's cluster index, four boxes a step. It errs only towards admitting.

import { Admitted, AimFlag, Block, BlockColumn, Cluster, Lane, Limit, Scratch, Shape } from '../../layout';
import { planeAt } from './exact';
import { matchCluster, passesAnyAndAll } from './match';
import { admittedAt, blockColumn, cellOrigin, cellsPerUnit, get, occupancy, pointer, put, scratch } from './memory';
import { DEPTH_NOISE, unitNormal, unitOffset } from './planes';
import { LINE_BYTES, touchColumns } from './prefetch';

/** Far more than f32 arithmetic can be off by, as a fraction. */
const F32_SLACK: f64 = 2 ** -18;
/** The processor overlaps the cache misses of so few by itself. */
const FEW_CLUSTERS: i32 = 2;

// What `scanBlock` found, one bit for each entry.
let admitted: u32 = 0;
let containedInXY: u32 = 0;
let containedInXYZ: u32 = 0;

function aimSide(block: usize, side: i32, axis: i32): v128 {
  return f32x4.splat(<f32>((get<f64>(scratch, side + axis * 2) - cellOrigin(block, axis)) * cellsPerUnit));
}

function boxSide(block: usize, side: i32, axis: i32, entry: i32): v128 {
  return v128.load(blockColumn(block, side + axis) + pointer(entry));
}

/** Infinity less infinity is no gap, and `pmax` keeps its first argument when the second is NaN. */
function squaredGap(first: v128, second: v128): v128 {
  const gap = f32x4.pmax(f32x4.pmax(f32x4.splat(0), first), second);
  return f32x4.mul(gap, gap);
}

function scanBlock(block: usize, aimFlags: i32): void {
  const radius = get<f64>(scratch, Scratch.aimRadius) * cellsPerUnit;
  const outer = f32x4.splat(aimFlags & AimFlag.convex ? Infinity : <f32>(radius * radius * (1 + F32_SLACK)));
  const inner = f32x4.splat(<f32>min(radius * radius * (1 - F32_SLACK), <f64>f32.MAX_VALUE));
  const tables = i32x4.splat(get<i32>(scratch, Scratch.tables));
  const minX = aimSide(block, Scratch.aimMin, 0);
  const maxX = aimSide(block, Scratch.aimMax, 0);
  const minY = aimSide(block, Scratch.aimMin, 1);
  const maxY = aimSide(block, Scratch.aimMax, 1);
  const count = get<i32>(block, Block.count);
  let found: u32 = 0;
  let insideXY: u32 = 0;
  let insideXYZ: u32 = 0;
  for (let entry = 0; entry < count; entry += 4) {
    const lowX = boxSide(block, BlockColumn.min, 0, entry);
    const highX = boxSide(block, BlockColumn.max, 0, entry);
    const lowY = boxSide(block, BlockColumn.min, 1, entry);
    const highY = boxSide(block, BlockColumn.max, 1, entry);
    let near = f32x4.add(
      squaredGap(f32x4.sub(lowX, maxX), f32x4.sub(minX, highX)),
      squaredGap(f32x4.sub(lowY, maxY), f32x4.sub(minY, highY)),
    );
    const far = f32x4.add(
      squaredGap(f32x4.sub(minX, lowX), f32x4.sub(highX, maxX)),
      squaredGap(f32x4.sub(minY, lowY), f32x4.sub(highY, maxY)),
    );
    if (aimFlags & AimFlag.is3D) {
      const minZ = aimSide(block, Scratch.aimMin, 2);
      const maxZ = aimSide(block, Scratch.aimMax, 2);
      const lowZ = boxSide(block, BlockColumn.min, 2, entry);
      const highZ = boxSide(block, BlockColumn.max, 2, entry);
      near = f32x4.add(near, squaredGap(f32x4.sub(lowZ, maxZ), f32x4.sub(minZ, highZ)));
      const farWithZ = f32x4.add(far, squaredGap(f32x4.sub(minZ, lowZ), f32x4.sub(highZ, maxZ)));
      insideXYZ |= (<u32>i32x4.bitmask(f32x4.le(farWithZ, inner))) << entry;
    }
    const ofTables = v128.and(v128.load(blockColumn(block, BlockColumn.tables) + pointer(entry)), tables);
    let passed = v128.andnot(f32x4.le(near, outer), i32x4.eq(ofTables, i32x4.splat(0)));
    if (aimFlags & AimFlag.usesCategories) {
      passed = v128.and(
        passed,
        passesAnyAndAll(v128.load(blockColumn(block, BlockColumn.categories) + pointer(entry))),
      );
    }
    found |= (<u32>i32x4.bitmask(passed)) << entry;
    insideXY |= (<u32>i32x4.bitmask(f32x4.le(far, inner))) << entry;
  }
  admitted = found & (<u32>-1 >> (32 - count));
  containedInXY = insideXY;
  containedInXYZ = aimFlags & AimFlag.is3D ? insideXYZ : insideXY;
}

/** Narrows what `scanBlock` found to the planes. An infinite box gives NaN, which is admitted and not contained. */
function scanPlanes(block: usize): void {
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
        const low = f32x4.mul(boxSide(block, BlockColumn.min, axis, entry), normal);
        const high = f32x4.mul(boxSide(block, BlockColumn.max, axis, entry), normal);
        deepest = f32x4.add(deepest, f32x4.max(low, high));
        shallowest = f32x4.add(shallowest, f32x4.min(low, high));
      }
      admitted &= ~((<u32>i32x4.bitmask(f32x4.lt(deepest, f32x4.splat(0)))) << entry);
      inside &= ~((<u32>(~i32x4.bitmask(f32x4.gt(shallowest, f32x4.splat(0))) & 15)) << entry);
    }
  }
  containedInXY = inside;
  containedInXYZ = inside;
}

/** One bit for each entry of a block that the aim and the filter admit. */
export function admitEntries(block: i32): u32 {
  const aimFlags = get<i32>(scratch, Scratch.aimFlags);
  scanBlock(pointer(block), aimFlags);
  if (aimFlags & AimFlag.convex) scanPlanes(pointer(block));
  return admitted;
}

/**
 * Scans the pending blocks and those below them, until none is left or the list of admitted clusters is full, and
 * returns that list's length. With `testLanes` it also runs the narrowphase on them.
 */
export function admit(testLanes: bool): i32 {
  const aimFlags = get<i32>(scratch, Scratch.aimFlags);
  let pending = get<i32>(scratch, Scratch.pendingBlockCount);
  let count = 0;
  if (pending > 1) touchPending(pending);
  while (pending > 0 && count <= Admitted.capacity - Limit.indexFanOut) {
    const address = get<i32>(scratch, Scratch.pendingBlocks + --pending);
    const block = pointer(address);
    const entries = admitEntries(address);
    const children = blockColumn(block, BlockColumn.child);
    for (let rest = entries; rest; rest &= rest - 1) {
      const entry = <i32>ctz(rest);
      const child = get<i32>(children, entry);
      if (get<i32>(block, Block.height) > 0) {
        put<i32>(scratch, Scratch.pendingBlocks + pending++, child);
        continue;
      }

      const record = admittedAt(count++);
      put<i32>(record, Admitted.cluster, child);
      put<u32>(record, Admitted.contained, ((containedInXY >> entry) & 1) | (((containedInXYZ >> entry) & 1) << 1));
    }
  }
  put<i32>(scratch, Scratch.pendingBlockCount, pending);

  readHeaders(count, (aimFlags & AimFlag.polls) !== 0);
  if (testLanes) testAdmitted(count);
  return count;
}

function touchPending(count: i32): void {
  let touched = 0;
  for (let index = 0; index < count; index++) {
    const block = pointer(get<i32>(scratch, Scratch.pendingBlocks + index));
    touched += load<u8>(block) + load<u8>(block + LINE_BYTES);
  }
  put<i32>(scratch, Scratch.touched, touched);
}

/** A pass of its own, so that the cache misses overlap. It picks the containment that suits each cluster's shape. */
function readHeaders(count: i32, touchesStamps: bool): void {
  for (let index = 0; index < count; index++) {
    const record = admittedAt(index);
    const cluster = pointer(get<i32>(record, Admitted.cluster));
    const is3D = <i32>((get<i32>(cluster, Cluster.flags) & Shape.is3D) !== 0);
    if (touchesStamps) put<i32>(scratch, Scratch.touched, get<i32>(cluster, Cluster.changes));
    put<u64>(record, Admitted.lanesLow, occupancy(cluster));
    put<i32>(record, Admitted.contained, (get<i32>(record, Admitted.contained) >> is3D) & 1);
  }
}

function touchFilters(count: i32): void {
  let touched = 0;
  for (let index = 0; index < count; index++) {
    const record = admittedAt(index);
    if (!get<i32>(record, Admitted.contained))
      touched += touchColumns(pointer(get<i32>(record, Admitted.cluster)), Lane.filter);
  }
  put<i32>(scratch, Scratch.touched, touched);
}

function testAdmitted(count: i32): void {
  if (count > FEW_CLUSTERS) touchFilters(count);
  for (let index = 0; index < count; index++) {
    const record = admittedAt(index);
    const cluster = pointer(get<i32>(record, Admitted.cluster));
    const contained = get<i32>(record, Admitted.contained) !== 0;
    put<u64>(record, Admitted.lanesLow, matchCluster(cluster, occupancy(cluster), contained));
  }
}
