// Picks the lanes of a cluster that `nearest` or `ray` must measure, by their keys alone. The few least keys are picked
// first: measuring those usually gives a bound that rules out the rest.

import { Cluster } from '../../../layout/clusters';
import { Probe, ProbeFlag, Scratch } from '../../../layout/scratch';
import { answer, get, occupancy, pointer, put, scratch } from '../common/memory';
import { stepsPerUnit } from '../common/quantize';
import { signBits } from '../common/vectors';
import { countPair, matchLanes, tally } from './match';
import { keyLanes, keysAt, MISS } from './probe-keys';

/** Up to this many lanes, measuring them all is quicker than giving them keys. */
const FEW_LANES: i32 = 2;
const BISECTIONS: i32 = 6;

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

/** The least of eight values, in every lane. */
function leastOf(values: v128): v128 {
  const halves = i16x8.min_s(values, v128.shuffle<i64>(values, values, 1, 0));
  const quarters = i16x8.min_s(halves, v128.shuffle<i32>(halves, halves, 1, 0, 3, 2));
  return i16x8.min_s(quarters, v128.shuffle<i16>(quarters, quarters, 1, 0, 3, 2, 5, 4, 7, 6));
}

function countAt(group: i32, limit: v128): v128 {
  return i16x8.add(i16x8.le_s(v128.load(keysAt(group)), limit), i16x8.le_s(v128.load(keysAt(group + 1)), limit));
}

/** Minus how many of the keys are up to the limit, in every lane. */
function countUpTo(limit: v128): v128 {
  let sum = i16x8.add(i16x8.add(countAt(0, limit), countAt(2, limit)), i16x8.add(countAt(4, limit), countAt(6, limit)));
  sum = i16x8.add(sum, v128.shuffle<i64>(sum, sum, 1, 0));
  sum = i16x8.add(sum, v128.shuffle<i32>(sum, sum, 1, 0, 3, 2));
  return i16x8.add(sum, v128.shuffle<i16>(sum, sum, 1, 0, 3, 2, 5, 4, 7, 6));
}

/** In steps. The keys of one cluster seldom differ by more. */
function homeWidth(cluster: usize): v128 {
  const cells = abs(get<f32>(cluster, Cluster.homeHalfWidth)) + abs(get<f32>(cluster, Cluster.homeHalfWidth + 1));
  return i16x8.splat(<i16>(<i32>min(cells * get<f32>(cluster, Cluster.stepsPerCell), <f32>MISS)));
}

/** A limit that about `wanted` keys are up to, found by halving and without a branch. */
function limitFor(cluster: usize, wanted: i32, limit: v128): v128 {
  let low = leastOf(i16x8.min_s(i16x8.min_s(leastAt(0), leastAt(2)), i16x8.min_s(leastAt(4), leastAt(6))));
  if (wanted === 1) return low;
  let high = i16x8.min_s(limit, i16x8.add_sat_s(low, homeWidth(cluster)));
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
  const lanes = matchLanes(cluster, occupancy(cluster), true, get<i32>(scratch, Scratch.aimFlags));
  const takesAny = get<f64>(scratch, Probe.bound) === Infinity && !(get<i32>(scratch, Probe.flags) & ProbeFlag.ray);
  const takesAll = <i32>popcnt(lanes) <= (takesAny ? max(wanted, FEW_LANES) : FEW_LANES);
  if (takesAll || !keyLanes(cluster, lanes)) return pick(cluster, lanes, 0);

  const limit = keyLimit(cluster);
  const inRange = lanesUpTo(limit);
  if (<i32>popcnt(inRange) <= wanted) return pick(cluster, inRange, 0);
  const nearest = lanesUpTo(limitFor(cluster, wanted, limit));
  return pick(cluster, nearest, inRange & ~nearest);
}

/** Answers with the lanes that `pickLanes` left, if they may still be within the bound. */
export function pickWaitingLanes(cluster: i32): void {
  answer(get<u64>(scratch, Probe.waitingLanes) & lanesUpTo(keyLimit(pointer(cluster))));
}
