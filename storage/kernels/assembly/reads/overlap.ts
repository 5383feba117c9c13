// The narrowphase for boxes and balls, 16 lanes a step. The filter sorts lanes into sure hits, sure misses and ties;
// only ties read the real geometry. A rounded value is off by half a step, so a difference of two is off by one.
//
// Rounding the aim for a cluster is a long chain of dependent steps. So the tests of all the clusters are made ready
// first, and then run, each without a loop. The processor can then work on several clusters at once in both passes.

import { Cluster, Flag, ScanRow, Shape } from '../../../layout/clusters';
import { AimFlag, FilterTest, Scratch } from '../../../layout/scratch';
import { axisCount, filterColumn, get, pointer, put, scratch } from '../common/memory';
import { quantizePair, RADIUS_RANGE, stepsPerUnit } from '../common/quantize';
import { isYes, joinHalves, No, signBits, Yes } from '../common/vectors';
import { overlapExactly } from './exact';

/** As type arguments, these say what the bodies are. Under `match: 'center'` balls are points. */
type Point = u8;
type Ball = u16;
type Box = u32;

const FRACTION_BITS: i32 = 15;
/** What rounding four squares and the slack itself, and the square of the error, add up to. */
const SQUARES_SLACK: i32 = 5;
/** Three gaps and two radii are off by under three steps, so their squares are off by six times the sum of the radii. */
const SLACK_PER_RADIUS: i32 = 6;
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

/** Two coordinates of the aim in a cluster's steps, as i32 that stop at the ends of 32 bits. */
function toSteps(cluster: usize, corner: i32, axis: i32, scale: v128): v128 {
  return quantizePair(
    f64x2.sub(get<v128>(scratch, corner + axis * 2), get<v128>(cluster, Cluster.origin + axis * 2)),
    scale,
  );
}

/** As many doublings as leave an aim's radius, and a usual body's, within 16 bits. */
function zoomBitsFor(radius: i32): i32 {
  return clz(radius + USUAL_RADIUS_STEPS) - clz<i32>(i16.MAX_VALUE);
}

/** What rounding can add to a magnified squared distance of about `radius` steps, or take from it. */
function slackAt(radius: i32, zoomBits: i32): i32 {
  return (((radius * SLACK_PER_RADIUS) << (2 * zoomBits)) >> FRACTION_BITS) + SQUARES_SLACK + 1;
}

/** As `square` and `zoomed` would make it. */
function squaredAt(radius: i32, zoomBits: i32): i32 {
  return ((radius << zoomBits) * (radius << zoomBits)) >> FRACTION_BITS;
}

/** `FilterTest.kind`: the size of the body's type argument, with this bit if z counts. */
const USES_Z: i32 = 8;

/** `FilterTest.limits` for a round aim with a radius of that many steps: the limit, the zoom, the cap and the last tie. */
function roundLimits(radius: i32, isBall: bool): u64 {
  const zoomBits = zoomBitsFor(radius);
  const slack = slackAt(radius, zoomBits);
  const limit = <u16>(isBall ? radius : squaredAt(radius, zoomBits) - slack);
  const scaling = ((<u32>1) << zoomBits) | ((<u32>(<i32>i16.MAX_VALUE >> zoomBits)) << 16);
  return <u64>limit | ((<u64>scaling) << 16) | ((<u64>(isBall ? 0 : slack * 2)) << 48);
}

/** Makes the test of a row's visible lanes ready. False if the filter cannot decide them. */
export function prepareTest(test: usize, row: usize, cluster: usize, aimFlags: i32): bool {
  const flags = get<i32>(cluster, Cluster.flags);
  const scale = stepsPerUnit(cluster);
  const radiusSteps = get<f64>(scratch, Scratch.aimRadius) * scale;
  const centers = aimFlags & AimFlag.centers;
  if (flags & Flag.exactOnly || radiusSteps > RADIUS_RANGE || (centers && flags & Shape.box)) return false;
  const isBall = (flags & Flag.hasRadii) !== 0 && !centers && !(flags & Shape.box);
  let kind = <i32>(flags & Shape.box ? sizeof<Box>() : isBall ? sizeof<Ball>() : sizeof<Point>());
  const scales = f64x2.splat(scale);
  const low = toSteps(cluster, Scratch.aimMin, 0, scales);
  if (aimFlags & AimFlag.round) {
    v128.store64_lane(test + pointer(FilterTest.sides), i16x8.narrow_i32x4_s(low, low), 0);
    put<u64>(test, FilterTest.limits, inline.always(roundLimits(<i32>(radiusSteps + 0.5), isBall)));
  } else {
    const sides = joinHalves(low, toSteps(cluster, Scratch.aimMax, 0, scales));
    v128.store64_lane(test + pointer(FilterTest.sides), i16x8.narrow_i32x4_s(sides, sides), 0);
  }
  if (aimFlags & AimFlag.is3D && flags & Shape.is3D) {
    const z = v128.shuffle<i32>(
      toSteps(cluster, Scratch.aimMin, 2, scales),
      toSteps(cluster, Scratch.aimMax, 2, scales),
      0,
      4,
      0,
      4,
    );
    v128.store32_lane(test + pointer(FilterTest.sidesZ), i16x8.narrow_i32x4_s(z, z), 0);
    kind |= USES_Z;
  }
  put<usize>(test, FilterTest.row, row);
  put<i32>(test, FilterTest.kind, kind);
  put<usize>(test, FilterTest.cluster, cluster);
  return true;
}

/** One of the i16 of a test, in every lane. */
function spreadValue(test: usize, offset: i32, index: i32): v128 {
  return v128.load16_splat(test + pointer(offset) + <usize>index * 2);
}

/** Runs the tests from `start` on that are of one kind, and returns the first other. */
function runTestsAs<Body, UsesZ, AimsRound>(start: usize, end: usize): usize {
  const kind = <i32>sizeof<Body>() | (isYes<UsesZ>() ? USES_Z : 0);
  let test = start;
  do {
    const row = get<usize>(test, FilterTest.row);
    const cluster = get<usize>(test, FilterTest.cluster);
    const lanes = get<u64>(row, ScanRow.visible);
    const minX = spreadValue(test, FilterTest.sides, 0);
    const minY = spreadValue(test, FilterTest.sides, 1);
    const minZ = isYes<UsesZ>() ? spreadValue(test, FilterTest.sidesZ, 0) : minX;
    const maxX = isYes<AimsRound>() ? minX : spreadValue(test, FilterTest.sides, 2);
    const maxY = isYes<AimsRound>() ? minY : spreadValue(test, FilterTest.sides, 3);
    const maxZ = isYes<UsesZ>() && !isYes<AimsRound>() ? spreadValue(test, FilterTest.sidesZ, 1) : minZ;
    const limit = isYes<AimsRound>() ? spreadValue(test, FilterTest.limits, 0) : minX;
    const zoom = isYes<AimsRound>() ? spreadValue(test, FilterTest.limits, 1) : minX;
    const cap = isYes<AimsRound>() ? spreadValue(test, FilterTest.limits, 2) : minX;
    const tie = isYes<AimsRound>()
      ? v128.load8_splat(test + pointer(FilterTest.limits) + 6)
      : i8x16.splat(lastTieWithBox<Body>());
    const stride = <usize>get<i32>(cluster, Cluster.capacity) * 2;
    const toUpper: usize = is<Body, Point>() ? 0 : stride * <usize>axisCount(get<i32>(cluster, Cluster.flags));
    const at = filterColumn(cluster, 0);
    const first = inline.always(
      judge<Body, UsesZ, AimsRound>(at, stride, toUpper, minX, minY, minZ, maxX, maxY, maxZ, limit, cap, zoom),
    );
    let second = first;
    let third = first;
    let fourth = first;
    if (lanes >> 16) {
      second = inline.always(
        judge<Body, UsesZ, AimsRound>(at + 32, stride, toUpper, minX, minY, minZ, maxX, maxY, maxZ, limit, cap, zoom),
      );
      if (lanes >> 32) {
        third = inline.always(
          judge<Body, UsesZ, AimsRound>(at + 64, stride, toUpper, minX, minY, minZ, maxX, maxY, maxZ, limit, cap, zoom),
        );
        fourth = inline.always(
          judge<Body, UsesZ, AimsRound>(at + 96, stride, toUpper, minX, minY, minZ, maxX, maxY, maxZ, limit, cap, zoom),
        );
      }
    }
    let hits = signBits(first, second, third, fourth) & lanes;
    if (hasTie(i8x16.min_u(i8x16.min_u(first, second), i8x16.min_u(third, fourth)), tie)) {
      const ties =
        lanes &
        signBits(i8x16.le_u(first, tie), i8x16.le_u(second, tie), i8x16.le_u(third, tie), i8x16.le_u(fourth, tie));
      if (ties) hits |= overlapExactly(cluster, ties);
    }
    put<u64>(row, ScanRow.visible, hits);
    test += pointer(FilterTest.words);
  } while (test < end && get<i32>(test, FilterTest.kind) === kind);
  return test;
}

function runTestsOf<UsesZ, AimsRound>(start: usize, end: usize, body: i32): usize {
  if (body === <i32>sizeof<Point>()) return runTestsAs<Point, UsesZ, AimsRound>(start, end);
  if (body === <i32>sizeof<Box>()) return runTestsAs<Box, UsesZ, AimsRound>(start, end);
  return runTestsAs<Ball, UsesZ, AimsRound>(start, end);
}

/** Leaves in each test's row those of its visible lanes that overlap the aim. */
export function runTests(start: usize, end: usize, aimFlags: i32): void {
  for (let test = start; test < end; ) {
    const kind = get<i32>(test, FilterTest.kind);
    if (kind & USES_Z) {
      const body = kind ^ USES_Z;
      test = aimFlags & AimFlag.round ? runTestsOf<Yes, Yes>(test, end, body) : runTestsOf<Yes, No>(test, end, body);
    } else test = aimFlags & AimFlag.round ? runTestsOf<No, Yes>(test, end, kind) : runTestsOf<No, No>(test, end, kind);
  }
}

/** Which of `lanes` overlap the aim. */
export function overlap(cluster: usize, lanes: u64): u64 {
  const aimFlags = get<i32>(scratch, Scratch.aimFlags);
  const row = scratch + pointer(Scratch.loneRow);
  const test = scratch + pointer(Scratch.loneTest);
  if (!inline.always(prepareTest(test, row, cluster, aimFlags))) return overlapExactly(cluster, lanes);
  put<u64>(row, ScanRow.visible, lanes);
  runTests(test, test + pointer(FilterTest.words), aimFlags);
  return get<u64>(row, ScanRow.visible);
}
