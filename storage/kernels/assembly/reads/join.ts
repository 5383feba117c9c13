// Cluster against cluster: each body of one becomes the aim for the other.

import { Cluster, Shape } from '../../../layout/clusters';
import { AimFlag, Scratch } from '../../../layout/scratch';
import { answer, axisCount, firstLane, get, joinLanes, laneBit, pointer, put, scratch } from '../common/memory';
import { bodyRadius, coreSide } from './exact';
import { overlap } from './overlap';

function aimAtBody(cluster: usize, lane: i32, ownCenters: bool): void {
  const flags = get<i32>(cluster, Cluster.flags);
  for (let axis = 0; axis < axisCount(flags); axis++) {
    const lower = coreSide(cluster, flags, axis, lane, false, ownCenters);
    const upper = coreSide(cluster, flags, axis, lane, true, ownCenters);
    put<f64>(scratch, Scratch.aimMin + axis * 2, f64x2.extract_lane(lower, 0));
    put<f64>(scratch, Scratch.aimMax + axis * 2, f64x2.extract_lane(upper, 0));
  }
  put<f64>(scratch, Scratch.aimRadius, f64x2.extract_lane(bodyRadius(cluster, flags, lane, ownCenters), 0));
}

/**
 * For each of the first cluster's lanes, writes the second's lanes that it overlaps to `Scratch.partners`, and answers
 * with the lanes that have any. With `laterOnly`, a lane meets only the lanes after it.
 */
export function join(
  first: i32,
  firstLow: u32,
  firstHigh: u32,
  firstCenters: bool,
  second: i32,
  secondLow: u32,
  secondHigh: u32,
  secondCenters: bool,
  laterOnly: bool,
): void {
  const flags = get<i32>(pointer(first), Cluster.flags);
  let aimFlags: i32 = flags & Shape.box || firstCenters ? 0 : AimFlag.round;
  if (flags & Shape.is3D) aimFlags |= AimFlag.is3D;
  if (secondCenters) aimFlags |= AimFlag.centers;
  put<i32>(scratch, Scratch.aimFlags, aimFlags);

  let paired: u64 = 0;
  for (let rest = joinLanes(firstLow, firstHigh); rest; rest &= rest - 1) {
    const lane = firstLane(rest);
    const others = joinLanes(secondLow, secondHigh) & (laterOnly ? ~(laneBit(lane) * 2 - 1) : <u64>-1);
    if (!others) break;
    aimAtBody(pointer(first), lane, firstCenters);
    const partners = overlap(pointer(second), others);
    put<u64>(scratch, Scratch.partners + lane * 2, partners);
    paired |= (<u64>(partners !== 0)) << (<u64>lane);
  }
  answer(paired);
}
