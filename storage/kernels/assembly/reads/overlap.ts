// The narrowphase for boxes and balls, 16 lanes a step. The filter sorts lanes into sure hits, sure misses and ties;
// only ties read the real geometry. A rounded value is off by half a step, so a difference of two is off by one.
//
// A cluster is tested without a loop, so that the processor can start on the next one before this one is done.

import { Cluster, Flag, Shape } from '../../../layout/clusters';
import { AimFlag, Scratch } from '../../../layout/scratch';
import { axisCount, filterColumn, get, scratch } from '../common/memory';
import { quantize, quantizePair, RADIUS_RANGE, stepsPerUnit } from '../common/quantize';
import { isYes, joinHalves, No, signBits, spreadSteps, Yes } from '../common/vectors';
import { overlapExactly } from './exact';

/** As type arguments, these say what the bodies are. Under `match: 'center'` balls are points. */
type Point = u8;
type Ball = u16;
type Box = u32;

const FRACTION_BITS: i32 = 15;
/** What rounding four squares and the slack itself, and the square of the error, add up to. */
const SQUARES_SLACK: i32 = 5;
/** Three gaps and two radii are off by under three steps, so their squares are off by six times the reach. */
const SLACK_PER_REACH: i32 = 6;
/**
 * A round test magnifies its lengths, so that their squares keep their precision in 16 bits. It leaves room for bodies
 * with up to this radius; larger ones tie more often. That also keeps twice a point's slack within a signed byte.
 */
const USUAL_RADIUS_STEPS: i32 = 1024;

function is<Body, Other>(): bool {
  return sizeof<Body>() === sizeof<Other>();
}

/** The signed gap between eight bodies and the aim along one axis; negative where they overlap. */
function gapAlong<Body, AimsRound>(minimums: usize, toMaximums: usize, aimMin: v128, aimMax: v128): v128 {
  const bodyMin = v128.load(minimums);
  if (isYes<AimsRound>() && !is<Body, Box>()) return i16x8.abs(i16x8.sub_sat_s(bodyMin, aimMin));
  const bodyMax = is<Body, Box>() ? v128.load(minimums + toMaximums) : bodyMin;
  return i16x8.max_s(i16x8.sub_sat_s(bodyMin, aimMax), i16x8.sub_sat_s(aimMin, bodyMax));
}

/** A length, magnified. One at the cap gives nearly the largest value, so two of those tie. */
function zoomed(length: v128, cap: v128, zoom: v128): v128 {
  return i16x8.mul(i16x8.min_u(length, cap), zoom);
}

function square(length: v128): v128 {
  return i16x8.q15mulr_sat_s(length, length);
}

function squaredGap<Body>(gap: v128, cap: v128, zoom: v128): v128 {
  return square(zoomed(is<Body, Box>() ? i16x8.max_s(gap, i16x8.splat(0)) : gap, cap, zoom));
}

/** Eight squared distances, magnified. They stop at the largest i16, which is within the slack of a capped reach. */
function squaredDistance<Body, UsesZ>(gapX: v128, gapY: v128, gapZ: v128, cap: v128, zoom: v128): v128 {
  const sum = i16x8.add_sat_s(squaredGap<Body>(gapX, cap, zoom), squaredGap<Body>(gapY, cap, zoom));
  return isYes<UsesZ>() ? i16x8.add_sat_s(sum, squaredGap<Body>(gapZ, cap, zoom)) : sum;
}

/** By how much eight balls miss a round aim; zero within the slack, which depends on the ball. */
function missOfBalls(squared: v128, reachSteps: v128, cap: v128, zoom: v128): v128 {
  const reach = zoomed(reachSteps, cap, zoom);
  const miss = i16x8.sub(squared, square(reach));
  const growth = i16x8.q15mulr_sat_s(reach, i16x8.mul(zoom, i16x8.splat(<i16>SLACK_PER_REACH)));
  return v128.and(miss, i16x8.gt_u(i16x8.abs(miss), i16x8.add(growth, i16x8.splat(<i16>SQUARES_SLACK))));
}

/** By how many steps eight bodies miss a box. A ball off a corner or an edge is at best a tie. */
function missBox<Body, UsesZ>(gapX: v128, gapY: v128, gapZ: v128, radii: usize): v128 {
  const widerOfXY = i16x8.max_s(gapX, gapY);
  const widest = isYes<UsesZ>() ? i16x8.max_s(widerOfXY, gapZ) : widerOfXY;
  if (!is<Body, Ball>()) return widest;
  const narrowerOfXY = i16x8.min_s(gapX, gapY);
  const second = isYes<UsesZ>() ? i16x8.max_s(narrowerOfXY, i16x8.min_s(widerOfXY, gapZ)) : narrowerOfXY;
  const miss = i16x8.max_s(i16x8.sub_sat_s(widest, v128.load(radii)), i16x8.min_s(second, i16x8.splat(0)));
  return i16x8.add_sat_s(miss, i16x8.splat(1));
}

/**
 * Negative for a sure hit, then a few values for a tie, and above those for a sure miss.
 * `limit` is a round aim's radius for balls, and for other bodies the squared distance at which ties begin.
 */
function judgeEight<Body, UsesZ, AimsRound>(
  at: usize,
  stride: usize,
  toUpper: usize,
  min: v128,
  max: v128,
  limit: v128,
  cap: v128,
  zoom: v128,
): v128 {
  const gapX = gapAlong<Body, AimsRound>(at, toUpper, spreadSteps(min, 0), spreadSteps(max, 0));
  const gapY = gapAlong<Body, AimsRound>(at + stride, toUpper, spreadSteps(min, 1), spreadSteps(max, 1));
  const gapZ = isYes<UsesZ>()
    ? gapAlong<Body, AimsRound>(at + stride * 2, toUpper, spreadSteps(min, 2), spreadSteps(max, 2))
    : gapY;
  if (!isYes<AimsRound>()) return missBox<Body, UsesZ>(gapX, gapY, gapZ, at + toUpper);
  const squared = squaredDistance<Body, UsesZ>(gapX, gapY, gapZ, cap, zoom);
  if (is<Body, Ball>()) return missOfBalls(squared, i16x8.add(v128.load(at + toUpper), limit), cap, zoom);
  return i16x8.sub_sat_s(squared, limit);
}

/** `judgeEight` for 16 lanes, a byte each. */
function judge<Body, UsesZ, AimsRound>(
  at: usize,
  stride: usize,
  toUpper: usize,
  min: v128,
  max: v128,
  limit: v128,
  cap: v128,
  zoom: v128,
): v128 {
  return i8x16.narrow_i16x8_s(
    judgeEight<Body, UsesZ, AimsRound>(at, stride, toUpper, min, max, limit, cap, zoom),
    judgeEight<Body, UsesZ, AimsRound>(at + 16, stride, toUpper, min, max, limit, cap, zoom),
  );
}

/** The highest verdict that is a tie. Between two boxes the rounding is monotone, so only equal steps tie. */
function lastTie<Body, AimsRound>(slack: i32): i32 {
  if (isYes<AimsRound>()) return is<Body, Ball>() ? 0 : slack * 2;
  // A point may have a radius that rounds to nothing.
  return is<Body, Box>() ? 0 : is<Body, Point>() ? 1 : 2;
}

/** Read as unsigned, the ties are the lowest verdicts. */
function hasTie(verdicts: v128, tie: v128): bool {
  return v128.any_true(i8x16.le_u(verdicts, tie));
}

function settle(cluster: usize, hits: u64, ties: u64): u64 {
  return ties ? hits | overlapExactly(cluster, ties) : hits;
}

/** One corner of the aim in the cluster's steps, an i32 for each axis, which stops at the ends of 16 bits. */
function quantizeCorner<UsesZ>(cluster: usize, corner: i32, scale: v128): v128 {
  let steps = quantizePair(f64x2.sub(get<v128>(scratch, corner), get<v128>(cluster, Cluster.origin)), scale);
  if (isYes<UsesZ>()) {
    const z = f64x2.splat(get<f64>(scratch, corner + 4) - get<f64>(cluster, Cluster.origin + 4));
    steps = joinHalves(steps, quantizePair(z, scale));
  }
  return i32x4.max_s(i32x4.min_s(steps, i32x4.splat(i16.MAX_VALUE)), i32x4.splat(i16.MIN_VALUE));
}

/** As many doublings as leave an aim's radius, and a usual body's, within 16 bits. */
function zoomBitsFor(radius: i32): i32 {
  return clz(radius + USUAL_RADIUS_STEPS) - clz<i32>(i16.MAX_VALUE);
}

/** What rounding can add to a magnified squared distance of about `radius` steps, or take from it. */
function slackAt(radius: i32, zoomBits: i32): i32 {
  return (((radius * SLACK_PER_REACH) << (2 * zoomBits)) >> FRACTION_BITS) + SQUARES_SLACK + 1;
}

/** As `square` and `zoomed` would make it. */
function squaredAt(radius: i32, zoomBits: i32): i32 {
  return ((radius << zoomBits) * (radius << zoomBits)) >> FRACTION_BITS;
}

function filter<Body, UsesZ, AimsRound>(cluster: usize, lanes: u64): u64 {
  const scale = stepsPerUnit(cluster);
  const radiusSteps = isYes<AimsRound>() ? get<f64>(scratch, Scratch.aimRadius) * scale : 0;
  if (radiusSteps > RADIUS_RANGE) return overlapExactly(cluster, lanes);
  const radius = <i32>(radiusSteps + 0.5);
  const zoomBits = zoomBitsFor(radius);
  const slack = slackAt(radius, zoomBits);
  const limit = i16x8.splat(<i16>(is<Body, Ball>() ? radius : squaredAt(radius, zoomBits) - slack));
  const zoom = i16x8.splat(<i16>((<i32>1) << zoomBits));
  const cap = i16x8.splat(<i16>(<i32>i16.MAX_VALUE >> zoomBits));
  const min = quantizeCorner<UsesZ>(cluster, Scratch.aimMin, f64x2.splat(scale));
  const max = isYes<AimsRound>() ? min : quantizeCorner<UsesZ>(cluster, Scratch.aimMax, f64x2.splat(scale));
  const stride = <usize>get<i32>(cluster, Cluster.capacity) * 2;
  const toUpper = stride * <usize>axisCount(get<i32>(cluster, Cluster.flags));
  const at = filterColumn(cluster, 0);

  const first = judge<Body, UsesZ, AimsRound>(at, stride, toUpper, min, max, limit, cap, zoom);
  const tie = i8x16.splat(<i8>lastTie<Body, AimsRound>(slack));
  if (!(lanes >> 16)) {
    const hits = <u64>i8x16.bitmask(first) & lanes;
    return hasTie(first, tie) ? settle(cluster, hits, <u64>i8x16.bitmask(i8x16.le_u(first, tie)) & lanes) : hits;
  }
  const second = judge<Body, UsesZ, AimsRound>(at + 32, stride, toUpper, min, max, limit, cap, zoom);
  let third = second;
  let fourth = second;
  if (lanes >> 32) {
    third = judge<Body, UsesZ, AimsRound>(at + 64, stride, toUpper, min, max, limit, cap, zoom);
    fourth = judge<Body, UsesZ, AimsRound>(at + 96, stride, toUpper, min, max, limit, cap, zoom);
  }
  const hits = signBits(first, second, third, fourth) & lanes;
  if (!hasTie(i8x16.min_u(i8x16.min_u(first, second), i8x16.min_u(third, fourth)), tie)) return hits;
  const ties = signBits(
    i8x16.le_u(first, tie),
    i8x16.le_u(second, tie),
    i8x16.le_u(third, tie),
    i8x16.le_u(fourth, tie),
  );
  return settle(cluster, hits, ties & lanes);
}

function filterBodies<UsesZ, AimsRound>(cluster: usize, lanes: u64, flags: i32, aimFlags: i32): u64 {
  if (flags & Shape.box) return filter<Box, UsesZ, AimsRound>(cluster, lanes);
  if (flags & Flag.hasRadii && !(aimFlags & AimFlag.centers)) return filter<Ball, UsesZ, AimsRound>(cluster, lanes);
  return filter<Point, UsesZ, AimsRound>(cluster, lanes);
}

/** Which of `lanes`, of which there is at least one, overlap the aim. */
export function overlap(cluster: usize, lanes: u64): u64 {
  const flags = get<i32>(cluster, Cluster.flags);
  const aimFlags = get<i32>(scratch, Scratch.aimFlags);
  if (flags & Flag.exactOnly || (aimFlags & AimFlag.centers && flags & Shape.box)) {
    return overlapExactly(cluster, lanes);
  }
  if (flags & Shape.is3D && aimFlags & AimFlag.is3D) {
    return aimFlags & AimFlag.round
      ? filterBodies<Yes, Yes>(cluster, lanes, flags, aimFlags)
      : filterBodies<Yes, No>(cluster, lanes, flags, aimFlags);
  }
  return aimFlags & AimFlag.round
    ? filterBodies<No, Yes>(cluster, lanes, flags, aimFlags)
    : filterBodies<No, No>(cluster, lanes, flags, aimFlags);
}
