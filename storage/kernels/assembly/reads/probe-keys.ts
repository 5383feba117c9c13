// Gives each lane of a cluster a key for `nearest` or `ray`: at most its distance, in filter steps.

import { Cluster, Flag, Shape } from '../../../layout/clusters';
import { Probe, ProbeFlag } from '../../../layout/scratch';
import { axisCount, filterColumn, get, laneEnd, pointer, scratch } from '../common/memory';
import { quantize, quantizeNearby, RADIUS_RANGE, stepsPerUnit } from '../common/quantize';
import { eightLaneBits, isYes, No, spreadLanes, spreadSteps, Yes } from '../common/vectors';

/** The key of a lane that is sure to be missed. */
export const MISS: i16 = 32767;
/** More than the rounding of coordinates, unit vectors and their products adds up to. */
const SLACK_STEPS: f64 = 10;
/** A wider margin could overflow 16 bits. */
const MAX_MARGIN_STEPS: f64 = 8192;
/** 1 in the fixed point of `q15mulr`. */
const UNIT: f64 = 32767;
const HALF_SQRT2: i16 = 23170;

/** Where a group of eight keys lies. */
export function keysAt(group: i32): usize {
  return scratch + pointer(Probe.laneKeys + group * 4);
}

/** Stores eight keys, of which those outside `lanes` become misses. */
function putKeys(at: usize, keys: v128, lanes: u64): void {
  const wanted = spreadLanes(lanes >> <u64>(at >> 1), eightLaneBits());
  v128.store(keysAt(0) + at, v128.bitselect(keys, i16x8.splat(MISS), wanted));
}

/** Two coordinates of the probe's origin, from the cluster's. */
function originFrom(cluster: usize, axis: i32): v128 {
  return f64x2.sub(get<v128>(scratch, Probe.origin + axis * 2), get<v128>(cluster, Cluster.origin + axis * 2));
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

function keyFromPoint<IsBox, UsesZ>(cluster: usize, lanes: u64, margin: v128): void {
  const flags = get<i32>(cluster, Cluster.flags);
  const steps = quantize(originFrom(cluster, 0), originFrom(cluster, 2), f64x2.splat(stepsPerUnit(cluster)));
  // Moving a far point towards the bodies keeps its gaps in 16 bits, and lengthens none.
  const range = i32x4.splat(<i32>RADIUS_RANGE);
  const point = i32x4.max_s(i32x4.min_s(steps, range), i32x4.neg(range));
  const stride = <usize>get<i32>(cluster, Cluster.capacity) * 2;
  const toUpper = stride * <usize>axisCount(flags);
  const xs = filterColumn(cluster, 0);
  for (let at: usize = 0; at < <usize>laneEnd(lanes) * 2; at += 16) {
    const x = gapAt<IsBox>(xs + at, toUpper, spreadSteps(point, 0));
    let keys = roughLength(x, gapAt<IsBox>(xs + stride + at, toUpper, spreadSteps(point, 1)));
    if (isYes<UsesZ>()) keys = roughLength(keys, gapAt<IsBox>(xs + stride * 2 + at, toUpper, spreadSteps(point, 2)));
    if (!isYes<IsBox>() && flags & Flag.hasRadii) keys = i16x8.sub(keys, v128.load(xs + toUpper + at));
    putKeys(at, i16x8.sub(keys, margin), lanes);
  }
}

function centerAt<IsBox>(lows: usize, toHighs: usize): v128 {
  return isYes<IsBox>() ? i16x8.shr_s(i16x8.add(v128.load(lows), v128.load(lows + toHighs)), 1) : v128.load(lows);
}

function dot<UsesZ>(x: v128, y: v128, z: v128, unit: v128): v128 {
  const flat = i16x8.add(i16x8.q15mulr_sat_s(x, spreadSteps(unit, 0)), i16x8.q15mulr_sat_s(y, spreadSteps(unit, 1)));
  return isYes<UsesZ>() ? i16x8.add(flat, i16x8.q15mulr_sat_s(z, spreadSteps(unit, 2))) : flat;
}

/** How far eight bodies extend from their centres along a unit vector. A ball's radius comes as `x`. */
function extentAlong<IsBox, UsesZ>(x: v128, y: v128, z: v128, unit: v128, margin: v128): v128 {
  return i16x8.add(isYes<IsBox>() ? dot<UsesZ>(x, y, z, i32x4.abs(unit)) : x, margin);
}

/** How far the probe's origin lies from the cluster's along a unit vector, in the first lane. */
function originAlong<UsesZ>(cluster: usize, unitXY: v128, unitZ: v128): v128 {
  const products = f64x2.mul(originFrom(cluster, 0), unitXY);
  const flat = f64x2.add(products, v128.shuffle<i64>(products, products, 1, 0));
  return isYes<UsesZ>() ? f64x2.add(flat, f64x2.mul(originFrom(cluster, 2), unitZ)) : flat;
}

/** Projects the bodies on the ray and across it. Without z it flattens the ray, which can only shorten a distance. */
function keyAlongRay<IsBox, UsesZ>(cluster: usize, lanes: u64, margin: v128): void {
  const bearing = get<v128>(scratch, Probe.bearing);
  const leftXY = f64x2.mul(v128.shuffle<i64>(bearing, bearing, 1, 0), f64x2(-1, 1));
  const aheadXY = isYes<UsesZ>() ? get<v128>(scratch, Probe.heading) : bearing;
  const aheadZ = get<v128>(scratch, Probe.heading + 4);
  const upXY = get<v128>(scratch, Probe.up);
  const upZ = get<v128>(scratch, Probe.up + 4);
  const origin = quantize(
    v128.shuffle<i64>(originAlong<UsesZ>(cluster, aheadXY, aheadZ), originAlong<No>(cluster, leftXY, leftXY), 0, 2),
    originAlong<UsesZ>(cluster, upXY, upZ),
    f64x2.splat(stepsPerUnit(cluster)),
  );
  const ahead = quantizeNearby(aheadXY, aheadZ, f64x2.splat(UNIT));
  const left = quantizeNearby(leftXY, leftXY, f64x2.splat(UNIT));
  const up = quantizeNearby(upXY, upZ, f64x2.splat(UNIT));
  const stride = <usize>get<i32>(cluster, Cluster.capacity) * 2;
  const toUpper = stride * <usize>axisCount(get<i32>(cluster, Cluster.flags));
  const xs = filterColumn(cluster, 0);
  for (let at: usize = 0; at < <usize>laneEnd(lanes) * 2; at += 16) {
    const x = centerAt<IsBox>(xs + at, toUpper);
    const y = centerAt<IsBox>(xs + stride + at, toUpper);
    const halfX = isYes<IsBox>() ? i16x8.sub(x, v128.load(xs + at)) : v128.load(xs + toUpper + at);
    const halfY = isYes<IsBox>() ? i16x8.sub(y, v128.load(xs + stride + at)) : halfX;
    const aside = i16x8.abs(i16x8.sub_sat_s(dot<No>(x, y, y, left), spreadSteps(origin, 1)));
    let misses = i16x8.gt_s(aside, extentAlong<IsBox, No>(halfX, halfY, halfY, left, margin));
    if (i16x8.all_true(misses)) continue;

    const z = isYes<UsesZ>() ? centerAt<IsBox>(xs + stride * 2 + at, toUpper) : x;
    const halfZ = isYes<IsBox>() && isYes<UsesZ>() ? i16x8.sub(z, v128.load(xs + stride * 2 + at)) : halfX;
    const distance = i16x8.sub_sat_s(dot<UsesZ>(x, y, z, ahead), spreadSteps(origin, 0));
    const depth = extentAlong<IsBox, UsesZ>(halfX, halfY, halfZ, ahead, margin);
    misses = v128.or(misses, i16x8.lt_s(distance, i16x8.neg(depth)));
    if (isYes<UsesZ>()) {
      const above = i16x8.abs(i16x8.sub_sat_s(dot<Yes>(x, y, z, up), spreadSteps(origin, 2)));
      misses = v128.or(misses, i16x8.gt_s(above, extentAlong<IsBox, Yes>(halfX, halfY, halfZ, up, margin)));
    }
    putKeys(at, v128.bitselect(i16x8.splat(MISS), i16x8.sub_sat_s(distance, depth), misses), lanes);
  }
}

function keyBodies<UsesZ>(cluster: usize, lanes: u64, margin: v128): void {
  const isBox = get<i32>(cluster, Cluster.flags) & Shape.box;
  if (get<i32>(scratch, Probe.flags) & ProbeFlag.ray) {
    if (isBox) keyAlongRay<Yes, UsesZ>(cluster, lanes, margin);
    else keyAlongRay<No, UsesZ>(cluster, lanes, margin);
  } else if (isBox) keyFromPoint<Yes, UsesZ>(cluster, lanes, margin);
  else keyFromPoint<No, UsesZ>(cluster, lanes, margin);
}

/** False if 16 bits cannot hold the keys. */
export function keyLanes(cluster: usize, lanes: u64): bool {
  const flags = get<i32>(cluster, Cluster.flags);
  const marginSteps = get<f64>(scratch, Probe.margin) * stepsPerUnit(cluster) + SLACK_STEPS;
  if (flags & Flag.exactOnly || marginSteps > MAX_MARGIN_STEPS) return false;
  putMisses(0);
  putMisses(4);
  const margin = i16x8.splat(<i16>(<i32>marginSteps));
  if (flags & Shape.is3D && get<i32>(scratch, Probe.flags) & ProbeFlag.is3D) keyBodies<Yes>(cluster, lanes, margin);
  else keyBodies<No>(cluster, lanes, margin);
  return true;
}

function putMisses(group: i32): void {
  v128.store(keysAt(group), i16x8.splat(MISS));
  v128.store(keysAt(group + 1), i16x8.splat(MISS));
  v128.store(keysAt(group + 2), i16x8.splat(MISS));
  v128.store(keysAt(group + 3), i16x8.splat(MISS));
}
