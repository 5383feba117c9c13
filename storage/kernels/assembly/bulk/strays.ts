// A stray is an entity whose centre has left its cluster's home. One that has also left the cell must be filed again at
// once. The others only make the cluster's box larger, so a write moves few of them, and a fast crowd stays cheap.

import { BatchEntry } from '../../../layout/batch';
import { Cluster, Flag, HYSTERESIS, LAST_HOME_CELLS } from '../../../layout/clusters';
import {
  answer,
  axisCount,
  cellSize,
  cellsPerUnit,
  filterColumn,
  get,
  laneEnd,
  occupancy,
  originOf,
  pointer,
  put,
} from '../common/memory';
import { MAX_STEPS, stepsPerUnit } from '../common/quantize';
import { bitsOfHalves, VECTOR_LANES } from '../common/vectors';
import { highColumn } from '../writes/axes';

const STRAYS_MOVED_PER_WRITE: i32 = 2;

/** The middle of the cluster's partition along an axis, in world units. */
export function partitionMiddle(cluster: usize, axis: i32): f64 {
  const width = partitionWidth(cluster, axis);
  return (floor((originOf(cluster, axis) * cellsPerUnit) / width) + 0.5) * width * cellSize;
}

/** How far from there a centre may lie, in world units. */
export function partitionHalfWidth(cluster: usize, axis: i32): f64 {
  if (get<i32>(cluster, Cluster.flags) & Flag.oversized) return -1;
  const toEdge = LAST_HOME_CELLS - abs(partitionMiddle(cluster, axis) * cellsPerUnit);
  return min(partitionWidth(cluster, axis) / 2 + HYSTERESIS, toEdge) * cellSize;
}

function partitionWidth(cluster: usize, axis: i32): f64 {
  const levels = get<i32>(cluster, Cluster.flags) >> (Flag.levelsShift + axis * Flag.levelBits);
  return <f64>((<i32>1) << (levels & ((1 << Flag.levelBits) - 1)));
}

export function areTooMany(strays: u64): bool {
  return <i32>popcnt(strays) > STRAYS_MOVED_PER_WRITE;
}

/** The strays to move now, if there `areTooMany`. */
export function chooseStrays(entry: usize, strays: u64, outsideCell: u64): u64 {
  let kept = strays & ~outsideCell;
  for (let moved = 0; moved < STRAYS_MOVED_PER_WRITE; moved++) kept &= kept - 1;
  if (kept) put<i32>(entry, BatchEntry.keepsStrays, 1);
  return strays & ~kept;
}

/** The lanes whose centre may be further than `halfWidth` from `middle` along an axis, judged by the filter. */
function lanesBeyond(cluster: usize, axis: i32, middle: f64, halfWidth: f64): u64 {
  const flags = get<i32>(cluster, Cluster.flags);
  const scale = stepsPerUnit(cluster);
  const offset = (middle - originOf(cluster, axis)) * scale;
  // The margin covers the rounding of a centre, and of these limits.
  const low = i16x8.splat(<i16>(<i32>max(ceil(offset - halfWidth * scale) + 1, -MAX_STEPS)));
  const high = i16x8.splat(<i16>(<i32>min(floor(offset + halfWidth * scale) - 1, MAX_STEPS)));
  const lows = filterColumn(cluster, axis);
  const highs = filterColumn(cluster, highColumn(flags, axis));
  let beyond: u64 = 0;
  for (let lane: usize = 0; lane < <usize>laneEnd(occupancy(cluster)); lane += VECTOR_LANES) {
    const centers = i16x8.shr_s(i16x8.add(v128.load(lows + lane * 2), v128.load(highs + lane * 2)), 1);
    beyond |= bitsOfHalves(v128.or(i16x8.lt_s(centers, low), i16x8.gt_s(centers, high))) << (<u64>lane);
  }
  return beyond;
}

/** The lanes that may be outside their home if `ofHome`, and otherwise outside their cell. */
export function lanesOutside(cluster: usize, ofHome: bool): u64 {
  const flags = get<i32>(cluster, Cluster.flags);
  if (flags & (Flag.exactOnly | Flag.oversized)) return occupancy(cluster);
  let lanes: u64 = 0;
  for (let axis = 0; axis < axisCount(flags); axis++) {
    const middle = ofHome ? originOf(cluster, axis) : partitionMiddle(cluster, axis);
    const halfWidth = ofHome
      ? <f64>get<f32>(cluster, Cluster.homeHalfWidth + axis) * cellSize
      : partitionHalfWidth(cluster, axis);
    lanes |= lanesBeyond(cluster, axis, middle, halfWidth);
  }
  return lanes & occupancy(cluster);
}

/** Answers with the lanes that may be strays. */
export function findStrays(cluster: i32): void {
  answer(lanesOutside(pointer(cluster), true));
}
