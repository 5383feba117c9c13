// Picks the lanes of a cluster that `nearest` or `ray` must measure, from the 16-bit filter alone.
//
// A lane's key is at most its distance in filter steps. The few least keys are picked first: measuring those usually
// gives a bound that rules out the rest.

import { Cluster, Flag, Probe, ProbeFlag, Scratch, Shape } from '../../layout';
import { countPair, matchLanes, tally } from './match';
import { answer, axisCount, filterColumn, get, laneEnd, occupancy, pointer, put, scratch } from './memory';
import { quantizePair, RADIUS_RANGE, stepsPerUnit } from './quantize';
import { isYes, No, signBits, Yes } from './vectors';

/** The key of a lane that is sure to be missed. */
const MISS: i16 = 32767;
/** More than the rounding of coordinates, unit vectors and their products adds up to. */
const SLACK_STEPS: f64 = 10;
/** A wider margin could overflow 16 bits. */
const MAX_MARGIN_STEPS: f64 = 8192;
/** So few lanes are measured sooner than keyed. */
const FEW_LANES: u64 = 2;
/** 1 in the fixed point of `q15mulr`. */
const UNIT: f64 = 32767;
const HALF_SQRT2: i16 = 23170;
const BISECTIONS: i32 = 6;

function keysAt(group: i32): usize {
  return scratch + pointer(Probe.laneKeys + group * 4);
}

/** Two values as i16, in the first two lanes. */
function toSteps(values: v128, scale: f64): v128 {
  const steps = quantizePair(values, f64x2.splat(scale));
  return i16x8.narrow_i32x4_s(steps, steps);
}

function first(pair: v128): v128 {
  return v128.shuffle<i16>(pair, pair, 0, 0, 0, 0, 0, 0, 0, 0);
}

function second(pair: v128): v128 {
  return v128.shuffle<i16>(pair, pair, 1, 1, 1, 1, 1, 1, 1, 1);
}

/** Two coordinates of the probe's origin, from the cluster's. */
function originFrom(cluster: usize, axis: i32): v128 {
  return f64x2.sub(get<v128>(scratch, Probe.origin + axis * 2), get<v128>(cluster, Cluster.origin + axis * 2));
}

/** Stores eight keys, of which those outside `lanes` become misses. */
function putKeys(at: usize, keys: v128, lanes: u64): void {
  const bits = v128.and(i16x8.splat(<i16>(lanes >> <u64>(at >> 1))), i16x8(1, 2, 4, 8, 16, 32, 64, 128));
  v128.store(keysAt(0) + at, v128.bitselect(i16x8.splat(MISS), keys, i16x8.eq(bits, i16x8.splat(0))));
}

/** The length of a vector as an octagon measures it: never more than the true one, and at most 8% less. */
function roughLength(x: v128, y: v128): v128 {
  return i16x8.max_s(i16x8.max_s(x, y), i16x8.q15mulr_sat_s(i16x8.add_sat_s(x, y), i16x8.splat(HALF_SQRT2)));
}

function gapAt<IsBox>(lows: usize, toHighs: usize, point: v128): v128 {
  const toLow = i16x8.sub(v128.load(lows), point);
  if (!isYes<IsBox>()) return i16x8.abs(toLow);
  return i16x8.max_s(i16x8.max_s(toLow, i16x8.sub(point, v128.load(lows + toHighs))), i16x8.splat(0));
}

/** Moving a far point towards the bodies keeps its gaps in 16 bits, and lengthens none. */
function nearby(steps: v128): v128 {
  return i16x8.max_s(i16x8.min_s(steps, i16x8.splat(<i16>RADIUS_RANGE)), i16x8.splat(<i16>-RADIUS_RANGE));
}

function keyFromPoint<IsBox, UsesZ>(cluster: usize, lanes: u64, scale: f64, margin: v128): void {
  const flags = get<i32>(cluster, Cluster.flags);
  const xy = nearby(toSteps(originFrom(cluster, 0), scale));
  const x = first(xy);
  const y = second(xy);
  const z = isYes<UsesZ>() ? first(nearby(toSteps(originFrom(cluster, 2), scale))) : x;
  const stride = <usize>get<i32>(cluster, Cluster.capacity) * 2;
  const toUpper = stride * <usize>axisCount(flags);
  const xs = filterColumn(cluster, 0);
  for (let at: usize = 0; at < <usize>laneEnd(lanes) * 2; at += 16) {
    let keys = roughLength(gapAt<IsBox>(xs + at, toUpper, x), gapAt<IsBox>(xs + stride + at, toUpper, y));
    if (isYes<UsesZ>()) keys = roughLength(keys, gapAt<IsBox>(xs + stride * 2 + at, toUpper, z));
    if (!isYes<IsBox>() && flags & Flag.hasRadii) keys = i16x8.sub(keys, v128.load(xs + toUpper + at));
    putKeys(at, i16x8.sub(keys, margin), lanes);
  }
}

function centerAt<IsBox>(lows: usize, toHighs: usize): v128 {
  return isYes<IsBox>() ? i16x8.shr_s(i16x8.add(v128.load(lows), v128.load(lows + toHighs)), 1) : v128.load(lows);
}

function dot<UsesZ>(x: v128, y: v128, z: v128, unitXY: v128, unitZ: v128): v128 {
  const flat = i16x8.add(i16x8.q15mulr_sat_s(x, first(unitXY)), i16x8.q15mulr_sat_s(y, second(unitXY)));
  return isYes<UsesZ>() ? i16x8.add(flat, i16x8.q15mulr_sat_s(z, first(unitZ))) : flat;
}

/** How far eight bodies reach from their centres along a unit vector. A ball's radius comes as `x`. */
function reachAlong<IsBox, UsesZ>(x: v128, y: v128, z: v128, unitXY: v128, unitZ: v128, margin: v128): v128 {
  return i16x8.add(isYes<IsBox>() ? dot<UsesZ>(x, y, z, i16x8.abs(unitXY), i16x8.abs(unitZ)) : x, margin);
}

/** Where the probe's origin lies along a unit vector, from the cluster's, in steps. */
function originAlong<UsesZ>(cluster: usize, unitXY: v128, unitZ: v128, scale: f64): v128 {
  const products = f64x2.mul(originFrom(cluster, 0), unitXY);
  const flat = f64x2.add(products, v128.shuffle<i64>(products, products, 1, 0));
  return first(toSteps(isYes<UsesZ>() ? f64x2.add(flat, f64x2.mul(originFrom(cluster, 2), unitZ)) : flat, scale));
}

/** Projects the bodies on the ray and across it. Without z it takes the ray's shadow, which is no longer. */
function keyAlongRay<IsBox, UsesZ>(cluster: usize, lanes: u64, scale: f64, margin: v128): void {
  const bearing = get<v128>(scratch, Probe.bearing);
  const left = f64x2.mul(v128.shuffle<i64>(bearing, bearing, 1, 0), f64x2(-1, 1));
  const heading = isYes<UsesZ>() ? get<v128>(scratch, Probe.heading) : bearing;
  const headingZ = get<v128>(scratch, Probe.heading + 4);
  const up = get<v128>(scratch, Probe.up);
  const upZ = get<v128>(scratch, Probe.up + 4);
  const originAhead = originAlong<UsesZ>(cluster, heading, headingZ, scale);
  const originLeft = originAlong<No>(cluster, left, left, scale);
  const originUp = originAlong<UsesZ>(cluster, up, upZ, scale);
  const aheadXY = toSteps(heading, UNIT);
  const aheadZ = toSteps(headingZ, UNIT);
  const leftXY = toSteps(left, UNIT);
  const aboveXY = toSteps(up, UNIT);
  const aboveZ = toSteps(upZ, UNIT);
  const stride = <usize>get<i32>(cluster, Cluster.capacity) * 2;
  const toUpper = stride * <usize>axisCount(get<i32>(cluster, Cluster.flags));
  const xs = filterColumn(cluster, 0);
  for (let at: usize = 0; at < <usize>laneEnd(lanes) * 2; at += 16) {
    const x = centerAt<IsBox>(xs + at, toUpper);
    const y = centerAt<IsBox>(xs + stride + at, toUpper);
    const z = isYes<UsesZ>() ? centerAt<IsBox>(xs + stride * 2 + at, toUpper) : x;
    const halfX = isYes<IsBox>() ? i16x8.sub(x, v128.load(xs + at)) : v128.load(xs + toUpper + at);
    const halfY = isYes<IsBox>() ? i16x8.sub(y, v128.load(xs + stride + at)) : halfX;
    const halfZ = isYes<IsBox>() && isYes<UsesZ>() ? i16x8.sub(z, v128.load(xs + stride * 2 + at)) : halfX;

    const ahead = i16x8.sub_sat_s(dot<UsesZ>(x, y, z, aheadXY, aheadZ), originAhead);
    const depth = reachAlong<IsBox, UsesZ>(halfX, halfY, halfZ, aheadXY, aheadZ, margin);
    const aside = i16x8.abs(i16x8.sub_sat_s(dot<No>(x, y, z, leftXY, leftXY), originLeft));
    let misses = v128.or(
      i16x8.lt_s(ahead, i16x8.neg(depth)),
      i16x8.gt_s(aside, reachAlong<IsBox, No>(halfX, halfY, halfZ, leftXY, leftXY, margin)),
    );
    if (isYes<UsesZ>()) {
      const above = i16x8.abs(i16x8.sub_sat_s(dot<Yes>(x, y, z, aboveXY, aboveZ), originUp));
      misses = v128.or(misses, i16x8.gt_s(above, reachAlong<IsBox, Yes>(halfX, halfY, halfZ, aboveXY, aboveZ, margin)));
    }
    putKeys(at, v128.bitselect(i16x8.splat(MISS), i16x8.sub(ahead, depth), misses), lanes);
  }
}

function keyBodies<UsesZ>(cluster: usize, lanes: u64, scale: f64, margin: v128): void {
  const isBox = get<i32>(cluster, Cluster.flags) & Shape.box;
  if (get<i32>(scratch, Probe.flags) & ProbeFlag.ray) {
    if (isBox) keyAlongRay<Yes, UsesZ>(cluster, lanes, scale, margin);
    else keyAlongRay<No, UsesZ>(cluster, lanes, scale, margin);
  } else if (isBox) keyFromPoint<Yes, UsesZ>(cluster, lanes, scale, margin);
  else keyFromPoint<No, UsesZ>(cluster, lanes, scale, margin);
}

/** The greatest key that may be within the bound. */
function keyLimit(cluster: usize): v128 {
  return i16x8.splat(<i16>(<i32>min(get<f64>(scratch, Probe.bound) * stepsPerUnit(cluster), <f64>(MISS - 1))));
}

/** A negative byte for each of 16 keys that is past the limit. */
function pastAt(group: i32, limit: v128): v128 {
  const low = i16x8.sub_sat_s(limit, v128.load(keysAt(group)));
  return i8x16.narrow_i16x8_s(low, i16x8.sub_sat_s(limit, v128.load(keysAt(group + 1))));
}

function lanesUpTo(limit: v128): u64 {
  return ~signBits(pastAt(0, limit), pastAt(2, limit), pastAt(4, limit), pastAt(6, limit));
}

function leastAt(group: i32): v128 {
  return i16x8.min_s(v128.load(keysAt(group)), v128.load(keysAt(group + 1)));
}

function leastKey(): v128 {
  let least = i16x8.min_s(i16x8.min_s(leastAt(0), leastAt(2)), i16x8.min_s(leastAt(4), leastAt(6)));
  least = i16x8.min_s(least, v128.shuffle<i64>(least, least, 1, 0));
  least = i16x8.min_s(least, v128.shuffle<i32>(least, least, 1, 0, 3, 2));
  return i16x8.min_s(least, v128.shuffle<i16>(least, least, 1, 0, 3, 2, 5, 4, 7, 6));
}

/** Minus how many of the keys are up to the limit, in every lane. */
function countUpTo(limit: v128): v128 {
  let sum = i16x8.splat(0);
  for (let group = 0; group < 8; group += 4) {
    const low = i16x8.add(i16x8.le_s(v128.load(keysAt(group)), limit), i16x8.le_s(v128.load(keysAt(group + 1)), limit));
    const high = i16x8.add(
      i16x8.le_s(v128.load(keysAt(group + 2)), limit),
      i16x8.le_s(v128.load(keysAt(group + 3)), limit),
    );
    sum = i16x8.add(sum, i16x8.add(low, high));
  }
  sum = i16x8.add(sum, v128.shuffle<i64>(sum, sum, 1, 0));
  sum = i16x8.add(sum, v128.shuffle<i32>(sum, sum, 1, 0, 3, 2));
  return i16x8.add(sum, v128.shuffle<i16>(sum, sum, 1, 0, 3, 2, 5, 4, 7, 6));
}

/** A limit that `wanted` keys or a few more are up to, found by halving and without a branch. */
function limitFor(wanted: i32, greatest: v128): v128 {
  let low = leastKey();
  if (wanted === 1) return low;
  let high = i16x8.min_s(greatest, i16x8.add_sat_s(low, i16x8.splat(8192)));
  const enough = i16x8.splat(<i16>-wanted);
  for (let step = 0; step < BISECTIONS; step++) {
    const middle = i16x8.add(low, i16x8.shr_u(i16x8.sub(high, low), 1));
    const isEnough = i16x8.le_s(countUpTo(middle), enough);
    high = v128.bitselect(middle, high, isEnough);
    low = v128.bitselect(low, middle, isEnough);
  }
  return high;
}

function pick(cluster: usize, lanes: u64, waiting: u64): bool {
  tally(countPair(occupancy(cluster), lanes));
  answer(lanes);
  put<u64>(scratch, Probe.waitingLanes, waiting);
  return waiting !== 0;
}

/** Opens a cluster, and answers with about its `wanted` nearest lanes. True if others may be within the bound too. */
export function pickLanes(address: i32, wanted: i32): bool {
  const cluster = pointer(address);
  const flags = get<i32>(cluster, Cluster.flags);
  const lanes = matchLanes(cluster, occupancy(cluster), true, get<i32>(scratch, Scratch.aimFlags));
  const scale = stepsPerUnit(cluster);
  const marginSteps = get<f64>(scratch, Probe.margin) * scale + SLACK_STEPS;
  const takesAll = <i32>popcnt(lanes) <= wanted && get<f64>(scratch, Probe.bound) === Infinity;
  if (takesAll && !(get<i32>(scratch, Probe.flags) & ProbeFlag.ray)) return pick(cluster, lanes, 0);
  if (popcnt(lanes) <= FEW_LANES || flags & Flag.exactOnly || marginSteps > MAX_MARGIN_STEPS)
    return pick(cluster, lanes, 0);

  const misses = i16x8.splat(MISS);
  for (let group = 0; group < 8; group++) v128.store(keysAt(group), misses);
  const margin = i16x8.splat(<i16>(<i32>marginSteps));
  if (flags & Shape.is3D && get<i32>(scratch, Probe.flags) & ProbeFlag.is3D)
    keyBodies<Yes>(cluster, lanes, scale, margin);
  else keyBodies<No>(cluster, lanes, scale, margin);

  const limit = keyLimit(cluster);
  const inRange = lanesUpTo(limit);
  if (<i32>popcnt(inRange) <= wanted) return pick(cluster, inRange, 0);
  const nearest = lanesUpTo(limitFor(wanted, limit));
  return pick(cluster, nearest, inRange & ~nearest);
}

/** Answers with those others that may still be within the bound. */
export function pickWaitingLanes(cluster: i32): void {
  answer(get<u64>(scratch, Probe.waitingLanes) & lanesUpTo(keyLimit(pointer(cluster))));
}
