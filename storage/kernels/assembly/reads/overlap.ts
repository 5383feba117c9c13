// The narrowphase for boxes and balls, 16 lanes a step. The filter sorts lanes into sure hits, sure misses and ties;
// only ties read the real geometry. A rounded value is off by half a step, so a difference of two is off by one.
//
// Neighbouring clusters mostly have the same kind of bodies and the same scale, so they share one loop and its limits.

import { Cluster, Flag, ScanRow, Shape } from '../../../layout/clusters';
import { AimFlag, Scratch } from '../../../layout/scratch';
import { axisCount, clusterIn, filterColumn, get, pointer, put, scratch } from '../common/memory';
import { quantizePair, RADIUS_RANGE, stepsPerUnit } from '../common/quantize';
import { isYes, No, signBits, spreadSteps, Yes } from '../common/vectors';
import { overlapExactly } from './exact';

/** As type arguments, these say what the bodies are. Under `match: 'center'` balls are points. */
type Point = u8;
type Ball = u16;
type Box = u32;

/** What `square` multiplies by. */
const SQUARE_SCALE: f64 = 2 ** -15;
/** Rounding four squares and the slack itself, and the square of the error, add up to less than one more than this. */
const SQUARES_SLACK: i32 = 2;
/** Three gaps and two radii are off by under three steps, so their squares are off by six times the sum of the radii. */
const SLACK_PER_RADIUS: i32 = 6;
/**
 * A round test magnifies its lengths, so that their squares keep their precision in 16 bits. It leaves room for bodies
 * with up to this radius; larger ones tie more often. That also keeps a point's ties within a signed byte.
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

/** Eight squared distances, magnified. They stop at the largest i16, which is within the slack of a capped radius. */
function squaredDistance<Body, UsesZ>(gapX: v128, gapY: v128, gapZ: v128, cap: v128, zoom: v128): v128 {
  const sum = i16x8.add_sat_s(squaredGap<Body>(gapX, cap, zoom), squaredGap<Body>(gapY, cap, zoom));
  return isYes<UsesZ>() ? i16x8.add_sat_s(sum, squaredGap<Body>(gapZ, cap, zoom)) : sum;
}

/** By how much eight balls miss a round aim; zero within the slack, which depends on the ball. */
function missOfBalls(squared: v128, radiusSteps: v128, cap: v128, zoom: v128): v128 {
  const radius = zoomed(radiusSteps, cap, zoom);
  const miss = i16x8.sub(squared, square(radius));
  const growth = i16x8.q15mulr_sat_s(radius, i16x8.mul(zoom, i16x8.splat(<i16>SLACK_PER_RADIUS)));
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
  minX: v128,
  minY: v128,
  minZ: v128,
  maxX: v128,
  maxY: v128,
  maxZ: v128,
  limit: v128,
  cap: v128,
  zoom: v128,
): v128 {
  const gapX = gapAlong<Body, AimsRound>(at, toUpper, minX, maxX);
  const gapY = gapAlong<Body, AimsRound>(at + stride, toUpper, minY, maxY);
  const gapZ = isYes<UsesZ>() ? gapAlong<Body, AimsRound>(at + stride * 2, toUpper, minZ, maxZ) : gapY;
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
  minX: v128,
  minY: v128,
  minZ: v128,
  maxX: v128,
  maxY: v128,
  maxZ: v128,
  limit: v128,
  cap: v128,
  zoom: v128,
): v128 {
  return i8x16.narrow_i16x8_s(
    judgeEight<Body, UsesZ, AimsRound>(at, stride, toUpper, minX, minY, minZ, maxX, maxY, maxZ, limit, cap, zoom),
    judgeEight<Body, UsesZ, AimsRound>(at + 16, stride, toUpper, minX, minY, minZ, maxX, maxY, maxZ, limit, cap, zoom),
  );
}

/** The highest verdict that is a tie with a box. Between two boxes the rounding is monotone, so only equal steps tie. */
function lastTieWithBox<Body>(): i8 {
  // A point may have a radius that rounds to nothing.
  return is<Body, Box>() ? 0 : is<Body, Point>() ? 1 : 2;
}

/** Read as unsigned, the ties are the lowest verdicts. */
function hasTie(verdicts: v128, tie: v128): bool {
  return v128.any_true(i8x16.le_u(verdicts, tie));
}

/** Two coordinates of one of the aim's corners in a cluster's steps, as `quantizePair` gives them. */
function toSteps(cluster: usize, corner: v128, axis: i32, scale: v128): v128 {
  return quantizePair(f64x2.sub(corner, get<v128>(cluster, Cluster.origin + axis * 2)), scale);
}

/** As many doublings as leave an aim's radius, and a usual body's, within 16 bits. */
function zoomBitsFor(radius: i32): i32 {
  return clz(radius + USUAL_RADIUS_STEPS) - clz<i32>(i16.MAX_VALUE);
}

/** A length in steps as `square` and `zoomed` would make it, but not rounded. */
function squaredAt(length: f64, zoomBits: i32): f64 {
  const magnified = length * <f64>((<i32>1) << zoomBits);
  return magnified * magnified * SQUARE_SCALE;
}

/** Equal for clusters that are tested alike. The scale is a power of two, so its low bits are free for the flags. */
function kindOf(cluster: usize): i32 {
  const flags = get<i32>(cluster, Cluster.flags) & (Shape.box | Shape.is3D | Flag.hasRadii | Flag.exactOnly);
  return get<i32>(cluster, Cluster.stepsPerCell) | flags;
}

/** Tests the listed rows from `start` on whose clusters are of one kind, and returns the first other. */
function testRowsAs<Body, UsesZ, AimsRound>(start: usize, end: usize, set: i32): usize {
  let next = start;
  let row = load<usize>(next);
  let cluster = clusterIn(row);
  const kind = kindOf(cluster);
  const axes = <usize>axisCount(kind);
  const scale = f64x2.splat(stepsPerUnit(cluster));
  const radius = get<f64>(scratch, Scratch.aimRadius) * stepsPerUnit(cluster);
  const zoomBits = zoomBitsFor(<i32>(radius + 0.5));
  // Each axis puts its gap off by up to one step, and its square off by a half. A point may have half a step of radius.
  const gapsError = isYes<UsesZ>() ? 1.75 : 1.43;
  const squaresError = isYes<UsesZ>() ? 1.5 : 1.0;
  const firstTie = <i32>ceil(squaredAt(max(radius - gapsError, 0), zoomBits) - squaresError);
  const lastTie = <i32>(squaredAt(radius + gapsError + 0.5, zoomBits) + squaresError);
  const limit = i16x8.splat(<i16>(is<Body, Ball>() ? <i32>(radius + 0.5) : firstTie));
  const zoom = i16x8.splat(<i16>((<i32>1) << zoomBits));
  const cap = i16x8.splat(<i16>(<i32>i16.MAX_VALUE >> zoomBits));
  const tie = i8x16.splat(
    isYes<AimsRound>() ? <i8>(is<Body, Ball>() ? 0 : lastTie - firstTie) : lastTieWithBox<Body>(),
  );
  const aimMin = get<v128>(scratch, Scratch.aimMin);
  while (true) {
    const lanes = get<u64>(row, set);
    const low = toSteps(cluster, aimMin, 0, scale);
    const high = isYes<AimsRound>() ? low : toSteps(cluster, get<v128>(scratch, Scratch.aimMax), 0, scale);
    const lowZ = isYes<UsesZ>() ? toSteps(cluster, get<v128>(scratch, Scratch.aimMin + 4), 2, scale) : low;
    const highZ =
      isYes<UsesZ>() && !isYes<AimsRound>() ? toSteps(cluster, get<v128>(scratch, Scratch.aimMax + 4), 2, scale) : lowZ;
    const minX = spreadSteps(low, 0);
    const minY = spreadSteps(low, 2);
    const minZ = spreadSteps(lowZ, 0);
    const maxX = spreadSteps(high, 0);
    const maxY = spreadSteps(high, 2);
    const maxZ = spreadSteps(highZ, 0);
    const stride = <usize>get<i32>(cluster, Cluster.capacity) * 2;
    const toUpper: usize = is<Body, Point>() ? 0 : stride * axes;
    const at = filterColumn(cluster, 0);
    const first = inline.always(
      judge<Body, UsesZ, AimsRound>(at, stride, toUpper, minX, minY, minZ, maxX, maxY, maxZ, limit, cap, zoom),
    );
    const second = inline.always(
      judge<Body, UsesZ, AimsRound>(at + 32, stride, toUpper, minX, minY, minZ, maxX, maxY, maxZ, limit, cap, zoom),
    );
    let third = first;
    let fourth = first;
    if (lanes >> 32) {
      third = inline.always(
        judge<Body, UsesZ, AimsRound>(at + 64, stride, toUpper, minX, minY, minZ, maxX, maxY, maxZ, limit, cap, zoom),
      );
      fourth = inline.always(
        judge<Body, UsesZ, AimsRound>(at + 96, stride, toUpper, minX, minY, minZ, maxX, maxY, maxZ, limit, cap, zoom),
      );
    }
    let hits = signBits(first, second, third, fourth) & lanes;
    if (hasTie(i8x16.min_u(i8x16.min_u(first, second), i8x16.min_u(third, fourth)), tie)) {
      const ties =
        lanes &
        signBits(i8x16.le_u(first, tie), i8x16.le_u(second, tie), i8x16.le_u(third, tie), i8x16.le_u(fourth, tie));
      if (ties) hits |= overlapExactly(cluster, ties);
    }
    put<u64>(row, set, hits);
    next += sizeof<usize>();
    if (next >= end) return next;
    row = load<usize>(next);
    cluster = clusterIn(row);
    if (kindOf(cluster) !== kind) return next;
  }
}

function testRowsOf<UsesZ, AimsRound>(start: usize, end: usize, set: i32, flags: i32, centers: i32): usize {
  if (flags & Shape.box) return testRowsAs<Box, UsesZ, AimsRound>(start, end, set);
  if (flags & Flag.hasRadii && !centers) return testRowsAs<Ball, UsesZ, AimsRound>(start, end, set);
  return testRowsAs<Point, UsesZ, AimsRound>(start, end, set);
}

/** Takes a list of pointers to rows, and leaves in one set of each row the lanes that overlap the aim. */
export function testRows(start: usize, end: usize, set: i32, aimFlags: i32): void {
  const centers = aimFlags & AimFlag.centers;
  for (let next = start; next < end; ) {
    const row = load<usize>(next);
    const cluster = clusterIn(row);
    const flags = get<i32>(cluster, Cluster.flags);
    const isTooWide = get<f64>(scratch, Scratch.aimRadius) * stepsPerUnit(cluster) > RADIUS_RANGE;
    if (flags & Flag.exactOnly || isTooWide || (centers && flags & Shape.box)) {
      put<u64>(row, set, overlapExactly(cluster, get<u64>(row, set)));
      next += sizeof<usize>();
    } else if (aimFlags & AimFlag.is3D && flags & Shape.is3D) {
      next =
        aimFlags & AimFlag.round
          ? testRowsOf<Yes, Yes>(next, end, set, flags, centers)
          : testRowsOf<Yes, No>(next, end, set, flags, centers);
    } else {
      next =
        aimFlags & AimFlag.round
          ? testRowsOf<No, Yes>(next, end, set, flags, centers)
          : testRowsOf<No, No>(next, end, set, flags, centers);
    }
  }
}

/** Which of `lanes` overlap the aim. */
export function overlap(cluster: usize, lanes: u64): u64 {
  const row = scratch + pointer(Scratch.loneRow);
  const list = scratch + pointer(Scratch.loneList);
  put<usize>(row, ScanRow.cluster, cluster / 4);
  put<u64>(row, ScanRow.visible, lanes);
  store<usize>(list, row);
  testRows(list, list + sizeof<usize>(), ScanRow.visible, get<i32>(scratch, Scratch.aimFlags));
  return get<u64>(row, ScanRow.visible);
}
