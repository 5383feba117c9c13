// The narrowphase for boxes and balls, 16 lanes a step. The filter sorts lanes into sure hits, sure misses and ties;
// only ties read the real geometry. A rounded value is off by half a step, so a difference of two is off by one.

import { AimFlag, Cluster, Flag, Scratch, Shape } from '../../layout';
import { overlapExactly } from './exact';
import { axisCount, filterColumn, firstLane, get, laneEnd, pointer, scratch } from './memory';
import { quantize, RADIUS_RANGE, stepsPerUnit } from './quantize';

/** Type arguments stand for compile-time booleans. */
type Yes = u16;
type No = u8;

const MAX_STEPS: i32 = 32767;
/** What rounding four squares and the slack itself, and the square of the error, add up to. */
const SQUARES_SLACK: i16 = 5;
/**
 * A round test magnifies its lengths, so that their squares keep their precision in 16 bits. It leaves room for bodies
 * with up to this radius; larger ones tie more often.
 */
const USUAL_RADIUS_STEPS: i32 = 512;

/** A page this small has its geometry beside its filter, and one exact step costs less than readying the filter. */
const FEW_LANES: i32 = 4;

function isYes<T>(): bool {
  return sizeof<T>() === sizeof<Yes>();
}

/** The signed gap between eight bodies and the aim along one axis; negative where they overlap. */
function gapAlong<IsBox, AimsRound>(minimums: usize, toMaximums: usize, aimMin: v128, aimMax: v128): v128 {
  const bodyMin = v128.load(minimums);
  if (isYes<AimsRound>() && !isYes<IsBox>()) return i16x8.abs(i16x8.sub_sat_s(bodyMin, aimMin));
  const bodyMax = isYes<IsBox>() ? v128.load(minimums + toMaximums) : bodyMin;
  return i16x8.max_s(i16x8.sub_sat_s(bodyMin, aimMax), i16x8.sub_sat_s(aimMin, bodyMax));
}

/** A length, magnified. One at the cap gives nearly the largest value, so two of those tie. */
function zoomed(length: v128, cap: v128, zoom: v128): v128 {
  return i16x8.mul(i16x8.min_u(length, cap), zoom);
}

function square(length: v128): v128 {
  return i16x8.q15mulr_sat_s(length, length);
}

function squaredGap<IsBox>(gap: v128, cap: v128, zoom: v128): v128 {
  return square(zoomed(isYes<IsBox>() ? i16x8.max_s(gap, i16x8.splat(0)) : gap, cap, zoom));
}

/** By how much eight bodies miss a ball, in magnified squared steps. `reach` is magnified already. */
function missBall<IsBox, UsesZ>(gapX: v128, gapY: v128, gapZ: v128, reach: v128, cap: v128, zoom: v128): v128 {
  let sum = i16x8.add_sat_s(squaredGap<IsBox>(gapX, cap, zoom), squaredGap<IsBox>(gapY, cap, zoom));
  if (isYes<UsesZ>()) sum = i16x8.add_sat_s(sum, squaredGap<IsBox>(gapZ, cap, zoom));
  // The sum stops at the largest i16, which is within the slack of a capped reach. So such a body is no sure miss.
  return i16x8.sub(sum, square(reach));
}

/** By how much eight bodies miss a box, in steps. A ball off a corner or an edge is at best a tie. */
function missBox<IsBox, UsesZ>(gapX: v128, gapY: v128, gapZ: v128, radius: v128): v128 {
  const widerOfXY = i16x8.max_s(gapX, gapY);
  const widest = isYes<UsesZ>() ? i16x8.max_s(widerOfXY, gapZ) : widerOfXY;
  if (isYes<IsBox>()) return widest;
  const narrowerOfXY = i16x8.min_s(gapX, gapY);
  const second = isYes<UsesZ>() ? i16x8.max_s(narrowerOfXY, i16x8.min_s(widerOfXY, gapZ)) : narrowerOfXY;
  return i16x8.max_s(i16x8.sub_sat_s(widest, radius), i16x8.min_s(second, i16x8.splat(0)));
}

/** The radii of eight bodies, in steps. */
function radiiAt<IsBox>(at: usize, keepRadius: v128): v128 {
  return isYes<IsBox>() ? i16x8.splat(0) : v128.and(v128.load(at), keepRadius);
}

function reachOf(radii: v128, aim: v128, cap: v128, zoom: v128): v128 {
  return zoomed(i16x8.add(radii, v128.shuffle<i16>(aim, aim, 3, 3, 3, 3, 3, 3, 3, 3)), cap, zoom);
}

/** What rounding can add to a miss, or take from it. */
function slackOf<IsBox, AimsRound>(radii: v128, aim: v128, cap: v128, zoom: v128): v128 {
  // Between two boxes the rounding is monotone, and adds nothing.
  if (!isYes<AimsRound>()) return i16x8.splat(isYes<IsBox>() ? 0 : 1);
  // Three gaps and two radii are off by under three steps, so their squares are off by six times the reach.
  const growth = i16x8.q15mulr_sat_s(reachOf(radii, aim, cap, zoom), i16x8.mul(zoom, i16x8.splat(6)));
  return i16x8.add(growth, i16x8.splat(SQUARES_SLACK));
}

function missOf<IsBox, UsesZ, AimsRound>(
  at: usize,
  stride: usize,
  toUpper: usize,
  radii: v128,
  aim: v128,
  cap: v128,
  zoom: v128,
): v128 {
  const minX = v128.shuffle<i16>(aim, aim, 0, 0, 0, 0, 0, 0, 0, 0);
  const minY = v128.shuffle<i16>(aim, aim, 1, 1, 1, 1, 1, 1, 1, 1);
  const minZ = v128.shuffle<i16>(aim, aim, 2, 2, 2, 2, 2, 2, 2, 2);
  const maxX = v128.shuffle<i16>(aim, aim, 4, 4, 4, 4, 4, 4, 4, 4);
  const maxY = v128.shuffle<i16>(aim, aim, 5, 5, 5, 5, 5, 5, 5, 5);
  const maxZ = v128.shuffle<i16>(aim, aim, 6, 6, 6, 6, 6, 6, 6, 6);
  const gapX = gapAlong<IsBox, AimsRound>(at, toUpper, minX, maxX);
  const gapY = gapAlong<IsBox, AimsRound>(at + stride, toUpper, minY, maxY);
  const gapZ = isYes<UsesZ>() ? gapAlong<IsBox, AimsRound>(at + stride * 2, toUpper, minZ, maxZ) : gapY;
  return isYes<AimsRound>()
    ? missBall<IsBox, UsesZ>(gapX, gapY, gapZ, reachOf(radii, aim, cap, zoom), cap, zoom)
    : missBox<IsBox, UsesZ>(gapX, gapY, gapZ, radii);
}

/** `aim` holds the steps of minX, minY, minZ, the radius, maxX, maxY and maxZ. */
function filter<IsBox, UsesZ, AimsRound>(cluster: usize, lanes: u64, aim: v128, centers: bool): u64 {
  const zoomBits = clz(<i32>aimRadiusSteps(cluster) + USUAL_RADIUS_STEPS) - clz(MAX_STEPS);
  const zoom = i16x8.splat(<i16>((<i32>1) << zoomBits));
  const cap = i16x8.splat(<i16>(MAX_STEPS >> zoomBits));
  const keepRadius = i16x8.splat(centers ? 0 : -1);
  const stride = <usize>get<i32>(cluster, Cluster.capacity) * 2;
  const toUpper = stride * <usize>axisCount(get<i32>(cluster, Cluster.flags));
  const first = filterColumn(cluster, 0);
  const ties = scratch + pointer(Scratch.ties);
  const end = laneEnd(lanes);
  let hits: u64 = 0;
  let anyTie = i8x16.splat(0);
  for (let lane = firstLane(lanes) & ~15; lane < end; lane += 16) {
    const at = first + <usize>lane * 2;
    const lowRadii = radiiAt<IsBox>(at + toUpper, keepRadius);
    const highRadii = radiiAt<IsBox>(at + toUpper + 16, keepRadius);
    const lowMiss = missOf<IsBox, UsesZ, AimsRound>(at, stride, toUpper, lowRadii, aim, cap, zoom);
    const highMiss = missOf<IsBox, UsesZ, AimsRound>(at + 16, stride, toUpper, highRadii, aim, cap, zoom);
    const lowSlack = slackOf<IsBox, AimsRound>(lowRadii, aim, cap, zoom);
    const highSlack = slackOf<IsBox, AimsRound>(highRadii, aim, cap, zoom);
    const tied = i8x16.narrow_i16x8_s(
      i16x8.le_u(i16x8.abs(lowMiss), lowSlack),
      i16x8.le_u(i16x8.abs(highMiss), highSlack),
    );
    hits |= (<u64>i8x16.bitmask(v128.andnot(i8x16.narrow_i16x8_s(lowMiss, highMiss), tied))) << (<u64>lane);
    // A bitmask is dear, so ties wait in memory until one is known to exist.
    v128.store(ties + <usize>lane, tied);
    anyTie = v128.or(anyTie, tied);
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

function aimRadiusSteps(cluster: usize): f64 {
  return get<f64>(scratch, Scratch.aimRadius) * stepsPerUnit(cluster);
}

/** The aim in the cluster's steps, laid out for `filter`. */
function quantizeAim(cluster: usize): v128 {
  const scale = f64x2.splat(stepsPerUnit(cluster));
  const originXY = get<v128>(cluster, Cluster.origin);
  const originZ = f64x2.replace_lane(get<v128>(cluster, Cluster.origin + 4), 1, 0);
  const minXY = f64x2.sub(get<v128>(scratch, Scratch.aimMin), originXY);
  const maxXY = f64x2.sub(get<v128>(scratch, Scratch.aimMax), originXY);
  return i16x8.narrow_i32x4_s(
    quantize(minXY, f64x2.sub(get<v128>(scratch, Scratch.aimMin + 4), originZ), scale),
    quantize(maxXY, f64x2.sub(get<v128>(scratch, Scratch.aimMax + 4), originZ), scale),
  );
}

function filterShape<UsesZ, AimsRound>(cluster: usize, lanes: u64, aim: v128, isBox: bool, centers: bool): u64 {
  return isBox
    ? filter<Yes, UsesZ, AimsRound>(cluster, lanes, aim, false)
    : filter<No, UsesZ, AimsRound>(cluster, lanes, aim, centers);
}

/** Which of `lanes`, of which there is at least one, overlap the aim. */
export function overlap(cluster: usize, lanes: u64): u64 {
  const flags = get<i32>(cluster, Cluster.flags);
  const aimFlags = get<i32>(scratch, Scratch.aimFlags);
  const centers = (aimFlags & AimFlag.centers) !== 0;
  const isBox = (flags & Shape.box) !== 0;
  const isFew = get<i32>(cluster, Cluster.capacity) <= FEW_LANES && popcnt(lanes) <= 2;
  if (flags & Flag.exactOnly || aimRadiusSteps(cluster) > RADIUS_RANGE || (centers && isBox) || isFew) {
    return overlapExactly(cluster, lanes);
  }
  const aim = quantizeAim(cluster);
  const aimsRound = (aimFlags & AimFlag.round) !== 0;
  if (flags & Shape.is3D && aimFlags & AimFlag.is3D) {
    return aimsRound
      ? filterShape<Yes, Yes>(cluster, lanes, aim, isBox, centers)
      : filterShape<Yes, No>(cluster, lanes, aim, isBox, centers);
  }
  return aimsRound
    ? filterShape<No, Yes>(cluster, lanes, aim, isBox, centers)
    : filterShape<No, No>(cluster, lanes, aim, isBox, centers);
}
