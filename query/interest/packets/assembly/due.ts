// For a roster with baselines: finds the entries that are due, holds back those that `rates` delays, and codes the rest.
//
// The first pass only gathers, so that its cache misses overlap. The second decides four entries at a time.

import { get, pointer, put } from '../../../../storage/kernels/assembly/common/memory';
import { LINE_BYTES } from '../../../../storage/kernels/assembly/common/prefetch';
import { interleaveHigh, interleaveLow, isYes, No, Yes } from '../../../../storage/kernels/assembly/common/vectors';
import { Copy, Desk, Eye, Glance, Group, Move, Plan, RateRecord, Timing, Track } from '../layout';
import { bitsOf, codeOf, fieldLanes, golombBits, lengthOf, SAME, toCode, usualAxes, zerosOf } from './codes';
import { listOffCourse } from './drift';
import { advance, copyOf, GROUP_BYTES, given, groupsOf, report, stepsOf, timingsOf, trackOf } from './memory';

const GLANCE_BYTES: usize = Glance.words * 4;
/** While an eye and a rate are below this many steps, a difference of two i32 that wraps is still beyond the rate. */
const MOST_USUAL_STEPS: f64 = 2 ** 29;

/** Reads a byte of each cache line. In order and in a tight loop, that is several times faster than as they are needed. */
function touchRoster(plan: usize): void {
  const end = pointer(given(Desk.baselines) + given(Desk.length) * get<i32>(plan, Plan.baselineWords));
  let touched = 0;
  for (let at = pointer(given(Desk.entries)); at < end; at += LINE_BYTES) touched += load<u8>(at);
  report(Desk.known, touched);
}

function gather(): void {
  const entries = pointer(given(Desk.entries));
  const end = entries + pointer(given(Desk.length));
  for (let at = entries, glance = pointer(given(Desk.glances)); at < end; at += 4, glance += GLANCE_BYTES) {
    const copy = copyOf(trackOf(load<i32>(at)));
    v128.store(glance, i32x4.replace_lane(v128.load(copy), <u8>Glance.copy, <i32>copy));
    put<v128>(glance, Copy.groups, get<v128>(copy, Copy.groups));
  }
}

function rateAt(index: i32): usize {
  return pointer(given(Desk.rates) + index * RateRecord.words);
}

/** -1 if a rate delays an entry, for any body and any number of eyes. */
function isDelayed(plan: usize, index: i32): i32 {
  if (index >= given(Desk.length)) return 0;
  const waited = given(Desk.time) - get<i32>(timingsOf(Timing.sentAt), index);
  let limit = Infinity;
  for (let rate = 0; rate < given(Desk.rateCount); rate++) {
    if (waited < get<i32>(rateAt(rate), RateRecord.every))
      limit = min(limit, get<f64>(rateAt(rate), RateRecord.beyond));
  }
  const groups = get<usize>(pointer(given(Desk.glances) + index * Glance.words), Glance.copy) + pointer(Copy.groups);
  return limit < Infinity && stepsOf(groups, 0) !== Group.wide && distanceOf(plan, groups) > limit ? -1 : 0;
}

/** In steps, from the nearest eye to a body. It is less than 0 inside a ball. */
function distanceOf(plan: usize, groups: usize): f64 {
  const axes = get<i32>(plan, Plan.axes);
  const isBox = get<i32>(plan, Plan.coordinateCount) > axes;
  const maxima = isBox ? axes : 0;
  let nearest = Infinity;
  for (let index = 0; index < given(Desk.eyeCount); index++) {
    const eye = pointer(given(Desk.eyes) + index * Eye.words);
    const x = gapAlong(groups, 0, maxima, get<f64>(eye, Eye.x));
    const y = gapAlong(groups, 1, maxima, get<f64>(eye, Eye.y));
    const z = get<f64>(eye, Eye.weightOfZ) > 0 ? gapAlong(groups, 2, maxima, get<f64>(eye, Eye.z)) : 0;
    nearest = min(nearest, x * x + y * y + z * z);
  }
  return sqrt(nearest) - (isBox ? 0 : <f64>stepsOf(groups, axes));
}

function gapAlong(groups: usize, axis: i32, maxima: i32, point: f64): f64 {
  return point - min(max(point, <f64>stepsOf(groups, axis)), <f64>stepsOf(groups, maxima + axis));
}

/** Writes the distance of each of some moves as an f64, in steps. */
export function measureMoves(plan: i32, entries: i32, moves: i32, count: i32, target: i32): void {
  for (let move = 0; move < count; move++) {
    const track = trackOf(get<i32>(pointer(entries), get<i32>(pointer(moves + move * Move.words), Move.index)));
    put<f64>(pointer(target), move * 2, max(distanceOf(pointer(plan), groupsOf(track)), 0));
  }
}

/** `isDelayed` for four circles or spheres and one eye. `eye` has its whole steps, and `eyeRest` the fractions. */
function areDelayed(glance: usize, waited: v128, eye: v128, eyeRest: v128, weights: v128, is3D: bool): v128 {
  const first = get<v128>(glance, Copy.groups);
  const second = get<v128>(glance + GLANCE_BYTES, Copy.groups);
  const third = get<v128>(glance + 2 * GLANCE_BYTES, Copy.groups);
  const fourth = get<v128>(glance + 3 * GLANCE_BYTES, Copy.groups);
  const a = gapsOf(first, eye, eyeRest, weights);
  const b = gapsOf(second, eye, eyeRest, weights);
  const c = gapsOf(third, eye, eyeRest, weights);
  const d = gapsOf(fourth, eye, eyeRest, weights);
  const x = interleaveLow(interleaveLow(a, c), interleaveLow(b, d));
  const y = interleaveHigh(interleaveLow(a, c), interleaveLow(b, d));
  const zOrRadius = interleaveLow(interleaveHigh(a, c), interleaveHigh(b, d));
  let squares = f32x4.add(f32x4.mul(x, x), f32x4.mul(y, y));
  let radii = zOrRadius;
  if (is3D) {
    squares = f32x4.add(squares, f32x4.mul(zOrRadius, zOrRadius));
    radii = interleaveHigh(interleaveHigh(a, c), interleaveHigh(b, d));
  }
  let delayed = i32x4.splat(0);
  for (let rate = rateAt(0), end = rateAt(given(Desk.rateCount)); rate < end; rate += pointer(RateRecord.words)) {
    const reach = f32x4.add(f32x4.splat(<f32>get<f64>(rate, RateRecord.beyond)), radii);
    const isEarly = i32x4.lt_s(waited, i32x4.splat(get<i32>(rate, RateRecord.every)));
    delayed = v128.or(delayed, v128.and(isEarly, f32x4.gt(squares, f32x4.mul(reach, reach))));
  }
  const firsts = interleaveLow(interleaveLow(first, third), interleaveLow(second, fourth));
  return v128.andnot(delayed, i32x4.eq(firsts, i32x4.splat(Group.wide)));
}

function gapsOf(values: v128, eye: v128, eyeRest: v128, weights: v128): v128 {
  return f32x4.mul(f32x4.sub(f32x4.convert_i32x4_s(i32x4.sub(values, eye)), eyeRest), weights);
}

/** Where the mask is set, four timings become `value`. It returns them. */
function replaceWhere(at: usize, mask: v128, value: i32): v128 {
  const timings = v128.bitselect(i32x4.splat(value), v128.load(at), mask);
  v128.store(at, timings);
  return timings;
}

function sumOf(counts: v128): i32 {
  const low = i32x4.extract_lane(counts, 0) + i32x4.extract_lane(counts, 1);
  return low + i32x4.extract_lane(counts, 2) + i32x4.extract_lane(counts, 3);
}

/** Holds every entry that has changed, lists the indices of those that no rate delays, and returns where they end. */
function listDue<Usual>(plan: usize, list: usize): usize {
  const eyeAt = pointer(given(Desk.eyes));
  const x = get<f64>(eyeAt, Eye.x);
  const y = get<f64>(eyeAt, Eye.y);
  const z = get<f64>(eyeAt, Eye.z);
  const eye = i32x4(<i32>x, <i32>y, <i32>z, 0);
  const eyeRest = f32x4(<f32>(x - trunc(x)), <f32>(y - trunc(y)), <f32>(z - trunc(z)), 0);
  const is3D = get<i32>(plan, Plan.axes) === 3;
  const weights = f32x4(1, 1, is3D ? <f32>get<f64>(eyeAt, Eye.weightOfZ) : 1, 1);
  const hasRates = given(Desk.rateCount) > 0;
  const length = given(Desk.length);
  const listBytes = pointer(given(Desk.capacity));
  const timeBefore = given(Desk.timeBefore);
  let timings = timingsOf(0);
  let glance = pointer(given(Desk.glances));
  let heldCounts = i32x4.splat(0);
  let end = list;
  for (let index = 0; index < length; index += 4, timings += 16, glance += 4 * GLANCE_BYTES) {
    const evens = interleaveHigh(v128.load(glance), v128.load(glance + 2 * GLANCE_BYTES));
    const odds = interleaveHigh(v128.load(glance + GLANCE_BYTES), v128.load(glance + 3 * GLANCE_BYTES));
    const fieldsChangedAt = interleaveLow(evens, odds);
    const changedAt = interleaveHigh(evens, odds);
    const exists = i32x4.lt_s(i32x4(0, 1, 2, 3), i32x4.splat(length - index));
    const synced = i32x4.splat(given(Desk.syncedStamp));
    const wasFree = i32x4.eq(v128.load(timings + <usize>Timing.heldSince * listBytes), i32x4.splat(Timing.notHeld));
    const isNew = v128.and(wasFree, i32x4.gt_s(changedAt, synced));
    const isHeld = v128.and(exists, v128.or(isNew, v128.not(wasFree)));
    // As `Roster.hold`, `Roster.knownStamp` and `Roster.delayOf`.
    replaceWhere(timings + <usize>Timing.heldSince * listBytes, isNew, given(Desk.number));
    const correctAt = replaceWhere(timings + <usize>Timing.correctAt * listBytes, isNew, timeBefore);
    const syncedAt = replaceWhere(timings + <usize>Timing.syncedAt * listBytes, isNew, given(Desk.syncedAt));
    const sentAt = v128.load(timings + <usize>Timing.sentAt * listBytes);
    const stamps = i32x4.add(synced, i32x4.sub(syncedAt, i32x4.splat(given(Desk.syncedAt))));
    const delays = v128.andnot(i32x4.sub(i32x4.splat(timeBefore + 1), correctAt), i32x4.eq(correctAt, sentAt));
    const marks = v128.andnot(i32x4.add(delays, i32x4.splat(1)), i32x4.gt_s(fieldsChangedAt, stamps));
    v128.store32_lane(glance + pointer(Glance.delay), marks, 0);
    v128.store32_lane(glance + pointer(Glance.delay) + GLANCE_BYTES, marks, 1);
    v128.store32_lane(glance + pointer(Glance.delay) + 2 * GLANCE_BYTES, marks, 2);
    v128.store32_lane(glance + pointer(Glance.delay) + 3 * GLANCE_BYTES, marks, 3);

    let delayed = i32x4.splat(0);
    if (!isYes<Usual>()) {
      delayed = i32x4(
        isDelayed(plan, index),
        isDelayed(plan, index + 1),
        isDelayed(plan, index + 2),
        isDelayed(plan, index + 3),
      );
    } else if (hasRates) {
      delayed = inline.always(
        areDelayed(glance, i32x4.sub(i32x4.splat(given(Desk.time)), sentAt), eye, eyeRest, weights, is3D),
      );
    }
    heldCounts = i32x4.sub(heldCounts, v128.and(isHeld, delayed));
    const steps = v128.and(v128.andnot(isHeld, delayed), i32x4.splat(4));
    store<i32>(end, index);
    end += i32x4.extract_lane(steps, 0);
    store<i32>(end, index + 1);
    end += i32x4.extract_lane(steps, 1);
    store<i32>(end, index + 2);
    end += i32x4.extract_lane(steps, 2);
    store<i32>(end, index + 3);
    end += i32x4.extract_lane(steps, 3);
  }
  report(Desk.heldCount, sumOf(heldCounts));
  return end;
}

/** How many of the listed entries have changed twice since the last packet. */
function countLagging(list: usize, listEnd: usize): i32 {
  const entries = pointer(given(Desk.entries));
  let count = 0;
  for (let at = list; at < listEnd; at += 4) {
    count += <i32>(get<i32>(trackOf(get<i32>(entries, load<i32>(at))), Track.changedBefore) > given(Desk.syncedStamp));
  }
  return count;
}

/** Turns the listed entries into moves. Those that have no code stay in the list. Returns where the moves end. */
function codeMoves(plan: usize, list: usize, listEnd: usize, moves: usize): usize {
  const glances = pointer(given(Desk.glances));
  const baselines = pointer(given(Desk.baselines));
  const baselineBytes = pointer(get<i32>(plan, Plan.baselineWords));
  const isPaced = given(Desk.isPaced);
  const axes = usualAxes(plan);
  const fields = fieldLanes(plan);
  let others = list;
  let move = moves;
  for (let at = list; at < listEnd; at += 4) {
    const index = load<usize>(at);
    const glance = load<u64>(glances + index * GLANCE_BYTES);
    const groups = <usize>glance + pointer(Copy.groups);
    const delay = <u32>(glance >> 32);
    const change = inline.always(codeOf(plan, groups, GROUP_BYTES, baselines + index * baselineBytes, axes, fields));
    const length = 2 * zerosOf(delay) + 1;
    let code = change;
    if (isPaced)
      code = toCode(golombBits(delay, zerosOf(delay)) | (bitsOf(change) << (<u64>length)), length + lengthOf(change));
    if (change <= SAME || code === 0 || delay === 0) {
      store<usize>(others, index);
      others += 4;
      continue;
    }
    put<u64>(move, Move.code, code);
    put<u64>(move, Move.index, <u64>index);
    move += pointer(Move.words);
  }
  report(Desk.otherCount, <i32>((others - list) >> 2));
  return move;
}

function isUsual(plan: usize): bool {
  if (given(Desk.rateCount) === 0) return true;
  const eye = pointer(given(Desk.eyes));
  let most = max(max(abs(get<f64>(eye, Eye.x)), abs(get<f64>(eye, Eye.y))), abs(get<f64>(eye, Eye.z)));
  for (let rate = 0; rate < given(Desk.rateCount); rate++) most = max(most, get<f64>(rateAt(rate), RateRecord.beyond));
  const isBall = get<i32>(plan, Plan.coordinateCount) === get<i32>(plan, Plan.axes);
  return isBall && given(Desk.eyeCount) === 1 && most < MOST_USUAL_STEPS;
}

/** Returns how many moves it made. The list gets the indices of the other entries that may be due. */
export function findDue(planAddress: i32, listAddress: i32, movesAddress: i32): i32 {
  const plan = pointer(planAddress);
  const list = pointer(listAddress);
  report(Desk.laggingCount, 0);
  if (get<f64>(plan, Plan.tolerance) > 0) {
    report(Desk.otherCount, <i32>((listOffCourse(plan, list) - list) >> 2));
    report(Desk.heldCount, 0);
    return 0;
  }
  touchRoster(plan);
  gather();
  const listEnd = isUsual(plan) ? listDue<Yes>(plan, list) : listDue<No>(plan, list);
  if (!given(Desk.isPaced)) report(Desk.laggingCount, countLagging(list, listEnd));
  return <i32>((codeMoves(plan, list, listEnd, pointer(movesAddress)) - pointer(movesAddress)) / pointer(Move.words));
}

/** Records what the replica will have after those of some moves that were not left out. */
export function commitMoves(
  planAddress: i32,
  entries: i32,
  timings: i32,
  capacity: i32,
  baselines: i32,
  moves: i32,
  count: i32,
  time: i32,
): void {
  const groupCount = get<i32>(pointer(planAddress), Plan.groupCount);
  const baselineWords = get<i32>(pointer(planAddress), Plan.baselineWords);
  for (let move = pointer(moves); move < pointer(moves + count * Move.words); move += pointer(Move.words)) {
    if (get<i32>(move, Move.isLeftOut)) continue;
    const index = get<i32>(move, Move.index);
    const track = trackOf(get<i32>(pointer(entries), index));
    put<i32>(pointer(timings + Timing.sentAt * capacity), index, time);
    put<i32>(pointer(timings + Timing.heldSince * capacity), index, Timing.notHeld);
    advance(pointer(baselines + index * baselineWords), groupsOf(track), GROUP_BYTES, groupCount);
  }
}
