// The narrowphase for boxes and balls: a box grown by a radius against a box grown by a radius, 16 lanes a step.
// The filter sorts lanes into sure hits, sure misses and ties; only ties read the real geometry.

import { AimFlag, Cluster, Flag, Scratch, Shape } from '../../layout';
import { overlapExactly } from './exact';
import { axisCount, filterColumn, firstLane, get, laneEnd, pointer, scratch } from './memory';
import { quantize, RADIUS_RANGE, stepsPerUnit } from './quantize';

/** Added to each gap and taken from the reach, this outweighs all rounding, so what still touches is a sure hit. */
const SURE_SLACK: i16 = 2;
/** With that slack on three axes, a lane this far past the reach is a sure miss. */
const MISS_SLACK: i16 = 8;

/** Type arguments stand for compile-time booleans. */
type Yes = u16;
type No = u8;

function isYes<T>(): bool {
  return sizeof<T>() === sizeof<Yes>();
}

/** The signed gap between eight bodies and the aim along one axis; negative where they overlap. */
function gapAlong<IsBox>(minimums: usize, toMaximums: usize, aimMin: v128, aimMax: v128): v128 {
  const bodyMin = v128.load(minimums);
  const bodyMax = isYes<IsBox>() ? v128.load(minimums + toMaximums) : bodyMin;
  return i16x8.max_s(i16x8.sub_sat_s(bodyMin, aimMax), i16x8.sub_sat_s(aimMin, bodyMax));
}

function squareLow(values: v128): v128 {
  return i32x4.extmul_low_i16x8_u(values, values);
}

function squareHigh(values: v128): v128 {
  return i32x4.extmul_high_i16x8_u(values, values);
}

function within(squaredLow: v128, squaredHigh: v128, reach: v128): v128 {
  const low = i32x4.le_u(squaredLow, squareLow(reach));
  return v128.shuffle<i16>(low, i32x4.le_u(squaredHigh, squareHigh(reach)), 0, 2, 4, 6, 8, 10, 12, 14);
}

/**
 * Eight lanes' verdicts: negative for a sure hit, zero for a tie, positive for a sure miss. `aim` holds the steps of
 * minX, minY, minZ, the radius, maxX, maxY and maxZ.
 */
function judge<IsBox, UsesZ, IsRound>(at: usize, stride: usize, toUpper: usize, aim: v128, keepRadius: v128): v128 {
  let gapX = gapAlong<IsBox>(at, toUpper, splatLane0(aim), splatLane4(aim));
  let gapY = gapAlong<IsBox>(at + stride, toUpper, splatLane1(aim), splatLane5(aim));
  let gapZ = isYes<UsesZ>() ? gapAlong<IsBox>(at + stride * 2, toUpper, splatLane2(aim), splatLane6(aim)) : gapY;
  if (!isYes<IsRound>()) return i16x8.max_s(gapX, isYes<UsesZ>() ? i16x8.max_s(gapY, gapZ) : gapY);

  const zero = i16x8.splat(0);
  gapX = i16x8.max_s(gapX, zero);
  gapY = i16x8.max_s(gapY, zero);
  let low = i32x4.add(squareLow(gapX), squareLow(gapY));
  let high = i32x4.add(squareHigh(gapX), squareHigh(gapY));
  if (isYes<UsesZ>()) {
    gapZ = i16x8.max_s(gapZ, zero);
    low = i32x4.add(low, squareLow(gapZ));
    high = i32x4.add(high, squareHigh(gapZ));
  }
  let reach = splatLane3(aim);
  if (!isYes<IsBox>()) reach = i16x8.add(reach, v128.and(v128.load(at + toUpper), keepRadius));
  const sure = within(low, high, i16x8.sub_sat_u(reach, i16x8.splat(SURE_SLACK)));
  const possible = within(low, high, i16x8.add(reach, i16x8.splat(MISS_SLACK)));
  return i16x8.add(i16x8.add(sure, possible), i16x8.splat(1));
}

function splatLane0(aim: v128): v128 {
  return v128.shuffle<i16>(aim, aim, 0, 0, 0, 0, 0, 0, 0, 0);
}
function splatLane1(aim: v128): v128 {
  return v128.shuffle<i16>(aim, aim, 1, 1, 1, 1, 1, 1, 1, 1);
}
function splatLane2(aim: v128): v128 {
  return v128.shuffle<i16>(aim, aim, 2, 2, 2, 2, 2, 2, 2, 2);
}
function splatLane3(aim: v128): v128 {
  return v128.shuffle<i16>(aim, aim, 3, 3, 3, 3, 3, 3, 3, 3);
}
function splatLane4(aim: v128): v128 {
  return v128.shuffle<i16>(aim, aim, 4, 4, 4, 4, 4, 4, 4, 4);
}
function splatLane5(aim: v128): v128 {
  return v128.shuffle<i16>(aim, aim, 5, 5, 5, 5, 5, 5, 5, 5);
}
function splatLane6(aim: v128): v128 {
  return v128.shuffle<i16>(aim, aim, 6, 6, 6, 6, 6, 6, 6, 6);
}

function filter<IsBox, UsesZ, IsRound>(cluster: usize, lanes: u64, rawAim: v128, centers: bool): u64 {
  const slack = i16x8(SURE_SLACK, SURE_SLACK, SURE_SLACK, 0, -SURE_SLACK, -SURE_SLACK, -SURE_SLACK, 0);
  const aim = isYes<IsRound>() ? i16x8.add_sat_s(rawAim, slack) : rawAim;
  const stride = <usize>get<i32>(cluster, Cluster.capacity) * 2;
  const toUpper = stride * <usize>axisCount(get<i32>(cluster, Cluster.flags));
  const keepRadius = i16x8.splat(centers ? 0 : -1);
  const first = filterColumn(cluster, 0);
  const start = firstLane(lanes) & ~15;
  const end = laneEnd(lanes);
  let hits: u64 = 0;
  let anyTie = i8x16.splat(0);
  for (let lane = start; lane < end; lane += 16) {
    const at = first + <usize>lane * 2;
    const verdicts = i8x16.narrow_i16x8_s(
      judge<IsBox, UsesZ, IsRound>(at, stride, toUpper, aim, keepRadius),
      judge<IsBox, UsesZ, IsRound>(at + 16, stride, toUpper, aim, keepRadius),
    );
    hits |= (<u64>i8x16.bitmask(verdicts)) << (<u64>lane);
    // A bitmask is dear, so ties wait in memory until one is known to exist.
    const ties = i8x16.eq(verdicts, i8x16.splat(0));
    v128.store(scratch + pointer(Scratch.ties) + <usize>lane, ties);
    anyTie = v128.or(anyTie, ties);
  }
  if (v128.any_true(anyTie)) hits |= settleTies(cluster, lanes);
  return hits & lanes;
}

function settleTies(cluster: usize, lanes: u64): u64 {
  let ties: u64 = 0;
  for (let lane = 0; lane < laneEnd(lanes); lane += 16) {
    ties |= (<u64>i8x16.bitmask(v128.load(scratch + pointer(Scratch.ties) + <usize>lane))) << (<u64>lane);
  }
  return ties & lanes ? overlapExactly(cluster, ties & lanes) : 0;
}

/** The aim in the cluster's steps, laid out for `judge`. */
function quantizeAim(cluster: usize): v128 {
  const scale = f64x2.splat(stepsPerUnit(cluster));
  const originXY = get<v128>(cluster, Cluster.origin);
  const originZ = v128.load64_zero(cluster + pointer(Cluster.origin + 4));
  const minZAndRadius = f64x2.replace_lane(
    get<v128>(scratch, Scratch.aimMin + 4),
    1,
    get<f64>(scratch, Scratch.aimRadius),
  );
  const minXY = f64x2.sub(get<v128>(scratch, Scratch.aimMin), originXY);
  const maxXY = f64x2.sub(get<v128>(scratch, Scratch.aimMax), originXY);
  return i16x8.narrow_i32x4_s(
    quantize(minXY, f64x2.sub(minZAndRadius, originZ), scale),
    quantize(maxXY, f64x2.sub(get<v128>(scratch, Scratch.aimMax + 4), originZ), scale),
  );
}

/** Which of `lanes`, of which there is at least one, overlap the aim. */
export function overlap(cluster: usize, lanes: u64): u64 {
  const flags = get<i32>(cluster, Cluster.flags);
  const aimFlags = get<i32>(scratch, Scratch.aimFlags);
  const centers = (aimFlags & AimFlag.centers) !== 0;
  const aim = quantizeAim(cluster);
  if (flags & Flag.exactOnly || i16x8.extract_lane_s(aim, 3) > RADIUS_RANGE || (centers && flags & Shape.box)) {
    return overlapExactly(cluster, lanes);
  }
  const usesZ = (flags & Shape.is3D) !== 0 && (aimFlags & AimFlag.is3D) !== 0;
  if (!(flags & Shape.box)) {
    return usesZ
      ? filter<No, Yes, Yes>(cluster, lanes, aim, centers)
      : filter<No, No, Yes>(cluster, lanes, aim, centers);
  }
  if (aimFlags & AimFlag.round) {
    return usesZ ? filter<Yes, Yes, Yes>(cluster, lanes, aim, false) : filter<Yes, No, Yes>(cluster, lanes, aim, false);
  }
  return usesZ ? filter<Yes, Yes, No>(cluster, lanes, aim, false) : filter<Yes, No, No>(cluster, lanes, aim, false);
}
