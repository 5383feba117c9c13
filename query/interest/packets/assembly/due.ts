// For a roster with baselines: finds the entries that are due, holds back those that `rates` delays, and codes the rest.

import { get, pointer, put } from '../../../../storage/kernels/assembly/common/memory';
import { isYes, No, Yes } from '../../../../storage/kernels/assembly/common/vectors';
import { Copy, Desk, Drift, Eye, Group, Move, Plan, RateRecord, Timing, Track } from '../layout';
import { bitsOf, codeOf, fieldLanes, golombBits, lengthOf, SAME, toCode, usualAxes, zerosOf } from './codes';
import { advance, copyOf, GROUP_BYTES, given, groupsOf, pick, report, trackOf } from './memory';

/** The replica and the track each round by half a step, and f64 arithmetic by a little more. */
const ROUNDING_STEPS: f64 = 1.5;

function stepsOf(groups: usize, column: i32): i32 {
  return get<i32>(groups, (column >> 2) * Group.words + (column & 3));
}

function lastOf(groups: usize, column: i32): i32 {
  return load<i16>(groups + pointer((column >> 2) * Group.words + Group.lasts) + <usize>(column & 3) * 2);
}

/** As in rates.ts. */
function heldBeyond(waited: i32): f64 {
  let nearest = Infinity;
  for (let index = 0; index < given(Desk.rateCount); index++) {
    const rate = pointer(given(Desk.rates) + index * RateRecord.words);
    if (<f64>waited < get<f64>(rate, RateRecord.every)) nearest = min(nearest, get<f64>(rate, RateRecord.beyond));
  }
  return nearest;
}

/** Whether a body is further than `limit` from all the eyes. */
function isBeyondAll(plan: usize, groups: usize, limit: f64): bool {
  const axes = get<i32>(plan, Plan.axes);
  const isBox = get<i32>(plan, Plan.coordinateCount) > axes;
  const reach = isBox ? limit : limit + <f64>stepsOf(groups, axes);
  for (let index = 0; index < given(Desk.eyeCount); index++) {
    const eye = pointer(given(Desk.eyes) + index * Eye.words);
    let sum: f64 = 0;
    for (let axis = 0; axis < (get<f64>(eye, Eye.weightOfZ) > 0 ? 3 : 2); axis++) {
      const point = get<f64>(eye, Eye.x + axis * 2);
      const gap = point - min(max(point, <f64>stepsOf(groups, axis)), <f64>stepsOf(groups, isBox ? axes + axis : axis));
      sum += gap * gap;
    }
    if (sum <= reach * reach) return false;
  }
  return true;
}

/**
 * Holds every entry that has changed, lists the indices of those that no rate delays, and returns where they end.
 * `Usual` is for circles or spheres, one eye, and rates that `Desk.limits` covers. Its loop has no branch to mispredict.
 */
function listDue<Usual>(plan: usize, list: usize): usize {
  const entries = pointer(given(Desk.entries));
  const synced = given(Desk.syncedStamp);
  const time = given(Desk.time);
  const held = i32x4(0, given(Desk.number), given(Desk.timeBefore), given(Desk.syncedAt));
  const eye = pointer(given(Desk.eyes));
  const eyeXY = get<v128>(eye, Eye.x);
  const eyeZ = get<f64>(eye, Eye.z);
  const weightOfZ = get<f64>(eye, Eye.weightOfZ);
  const radius = get<i32>(plan, Plan.axes);
  const longest = given(Desk.rateCount) ? <i32>get<f64>(pointer(given(Desk.rates)), RateRecord.every) : 0;
  if (isYes<Usual>())
    for (let waited = 0; waited <= longest; waited++) put<f64>(0, Desk.limits + waited * 2, heldBeyond(waited));
  const length = given(Desk.length);
  let timing = pointer(given(Desk.timings));
  let end = list;
  let heldCount = 0;
  for (let index = 0; index < length; index++, timing += pointer(Timing.words)) {
    const track = trackOf(get<i32>(entries, index));
    const wasHeld = <i32>(get<i32>(timing, Timing.heldSince) !== Timing.notHeld);
    const isHeld = wasHeld | <i32>(get<i32>(copyOf(track), Copy.changedAt) > synced);
    const sentAt = get<i32>(timing, Timing.sentAt);
    v128.store(<usize>pick(<i32>timing, Desk.known * 4, isHeld ^ wasHeld), i32x4.replace_lane(held, 0, sentAt));
    const waited = time - sentAt;
    const groups = groupsOf(track);
    let isFar = <i32>(stepsOf(groups, 0) !== Group.wide);
    if (isYes<Usual>()) {
      const gaps = f64x2.sub(f64x2.convert_low_i32x4_s(v128.load(groups)), eyeXY);
      const squares = f64x2.mul(gaps, gaps);
      const gapZ = (<f64>stepsOf(groups, 2) - eyeZ) * weightOfZ;
      const reach =
        get<f64>(0, Desk.limits + pick(waited, longest, <i32>(<u32>waited < <u32>longest)) * 2) +
        <f64>get<i32>(groups, radius);
      isFar &= <i32>(f64x2.extract_lane(squares, 0) + f64x2.extract_lane(squares, 1) + gapZ * gapZ > reach * reach);
    } else {
      const mayWait = isHeld && waited < longest;
      isFar &= <i32>(mayWait && isBeyondAll(plan, groups, heldBeyond(waited)));
    }
    store<i32>(end, index);
    end += pointer(isHeld & ~isFar);
    heldCount += isHeld & isFar;
  }
  report(Desk.heldCount, heldCount);
  return end;
}

/** As `Roster.knownStamp`. */
function knownStamp(timing: usize): i32 {
  const behind = given(Desk.syncedAt) - get<i32>(timing, Timing.syncedAt);
  return given(Desk.syncedStamp) - pick(behind, 0, <i32>(get<i32>(timing, Timing.heldSince) !== Timing.notHeld));
}

/** Whether an entry with a tolerance surely needs nothing: it moves as its replica expects, or rests where it has it. */
function isOnCourse(plan: usize, track: usize, baseline: usize, stamp: i32): bool {
  const groups = groupsOf(track);
  const coordinateCount = get<i32>(plan, Plan.coordinateCount);
  const drift = baseline + get<usize>(plan, Plan.groupCount) * GROUP_BYTES;
  const share = <f64>(given(Desk.time) - get<i32>(drift, Drift.correctedAt)) / <f64>get<i32>(drift, Drift.span);
  if (get<i32>(copyOf(track), Copy.fieldsChangedAt) > stamp) return false;
  if (stepsOf(groups, 0) === Group.wide || stepsOf(baseline, 0) === Group.wide) return false;
  let error: f64 = 0;
  let isMoving = 0;
  for (let column = 0; column < coordinateCount; column++) {
    const shown = <f64>stepsOf(baseline, column) + <f64>lastOf(baseline, column) * share;
    error = max(error, abs(shown - <f64>stepsOf(groups, column)));
    isMoving |= lastOf(baseline, column);
  }
  for (let column = coordinateCount; column < get<i32>(plan, Plan.steppedCount); column++) {
    if (stepsOf(groups, column) !== stepsOf(baseline, column)) return false;
  }
  if (get<i32>(copyOf(track), Copy.movedAt) > stamp) return error + ROUNDING_STEPS <= get<f64>(plan, Plan.tolerance);
  return !isMoving && error === 0;
}

/** For a table with a tolerance: lists the entries that may need a correction, and lets go of the others. */
function listOffCourse(plan: usize, list: usize): usize {
  let end = list;
  for (let index = 0; index < given(Desk.length); index++) {
    const track = trackOf(get<i32>(pointer(given(Desk.entries)), index));
    const timing = pointer(given(Desk.timings) + index * Timing.words);
    const baseline = pointer(given(Desk.baselines) + index * get<i32>(plan, Plan.baselineWords));
    if (isOnCourse(plan, track, baseline, knownStamp(timing))) put<i32>(timing, Timing.heldSince, Timing.notHeld);
    else {
      store<i32>(end, index);
      end += 4;
    }
  }
  return end;
}

/** Turns the listed entries into moves. Those that have no code stay in the list. Returns where the moves end. */
function codeMoves(plan: usize, list: usize, listEnd: usize, moves: usize): usize {
  const entries = pointer(given(Desk.entries));
  const timings = pointer(given(Desk.timings));
  const baselines = pointer(given(Desk.baselines));
  const baselineWords = get<i32>(plan, Plan.baselineWords);
  const timeBefore = given(Desk.timeBefore);
  const isPaced = given(Desk.isPaced);
  const axes = usualAxes(plan);
  const fields = fieldLanes(plan);
  let laggingCount = 0;
  let others = list;
  let move = moves;
  for (let at = list; at < listEnd; at += 4) {
    const index = load<i32>(at);
    const track = trackOf(get<i32>(entries, index));
    const timing = timings + pointer(index * Timing.words);
    const stamp = knownStamp(timing);
    const baseline = baselines + pointer(index * baselineWords);
    const change = inline.always(codeOf(plan, groupsOf(track), GROUP_BYTES, baseline, axes, fields));
    let code = change;
    if (isPaced) {
      // As `Roster.delayOf`.
      const correctAt = get<i32>(timing, Timing.correctAt);
      const next = <u32>pick(1, timeBefore - correctAt + 2, <i32>(correctAt === get<i32>(timing, Timing.sentAt)));
      const length = 2 * zerosOf(next) + 1;
      code = toCode(golombBits(next, zerosOf(next)) | (bitsOf(change) << (<u64>length)), length + lengthOf(change));
    } else laggingCount += <i32>(get<i32>(track, Track.changedBefore) > stamp);
    if (change <= SAME || code === 0 || get<i32>(copyOf(track), Copy.fieldsChangedAt) > stamp) {
      store<i32>(others, index);
      others += 4;
      continue;
    }
    put<u64>(move, Move.code, code);
    put<u64>(move, Move.index, <u64>index);
    move += pointer(Move.words);
  }
  report(Desk.otherCount, <i32>((others - list) >> 2));
  report(Desk.laggingCount, laggingCount);
  return move;
}

/** Returns how many moves it made. The list gets the indices of the other entries that may be due. */
export function findDue(planAddress: i32, listAddress: i32, movesAddress: i32): i32 {
  const plan = pointer(planAddress);
  const list = pointer(listAddress);
  if (get<f64>(plan, Plan.tolerance) > 0) {
    report(Desk.otherCount, <i32>((listOffCourse(plan, list) - list) >> 2));
    report(Desk.heldCount, 0);
    return 0;
  }
  const isUsual =
    get<i32>(plan, Plan.coordinateCount) === get<i32>(plan, Plan.axes) &&
    given(Desk.eyeCount) === 1 &&
    (given(Desk.rateCount) === 0 || get<f64>(pointer(given(Desk.rates)), RateRecord.every) < <f64>Desk.limitCount);
  const listEnd = isUsual ? listDue<Yes>(plan, list) : listDue<No>(plan, list);
  return <i32>((codeMoves(plan, list, listEnd, pointer(movesAddress)) - pointer(movesAddress)) / pointer(Move.words));
}

/** Records what the replica will have after those of some moves that were not left out. */
export function commitMoves(
  planAddress: i32,
  entries: i32,
  timings: i32,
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
    put<i32>(pointer(timings + index * Timing.words), Timing.sentAt, time);
    put<i32>(pointer(timings + index * Timing.words), Timing.heldSince, Timing.notHeld);
    advance(pointer(baselines + index * baselineWords), groupsOf(track), GROUP_BYTES, groupCount);
  }
}
