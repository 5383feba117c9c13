// Codes the candidates of a roster with baselines. A tight loop takes the usual moves, and a second pass the rest.

import { get, pointer, put } from '../../../../storage/kernels/assembly/common/memory';
import { No, Yes } from '../../../../storage/kernels/assembly/common/vectors';
import { Motion, Order } from '../../wire/format';
import { Baseline, Code, Copy, Course, Desk, Entry, Gathered, Move, Plan, SET_ENTRIES, Track } from '../layout';
import { appendUnsigned } from './bits';
import { bitsOfSkip, hasSteppedFields, lengthOf, usualCode, usualLimits } from './codes';
import {
  baselineBytesOf,
  GROUP_BYTES,
  gathered,
  given,
  hasTolerance,
  isEitherWide,
  lastsOf,
  report,
  trackOf,
} from './memory';
import { appendOtherFields, appendStepped, compareGroups, Differing, listsFields, motionOf } from './relative';

/** `Desk.moveBits` while some move has no code yet. */
const UNFINISHED: i32 = -1;

/** Not 0 if an entry has stale references, or has had a column that is not stepped change. */
function hasOtherChanges(entry: i32, copy: usize, syncedAt: i32, timeToStamp: i32): i32 {
  return (entry & Entry.states) | <i32>(get<i32>(copy, Copy.fieldsChangedAt) > syncedAt + timeToStamp);
}

/** Makes a move of each candidate, with a code if it is a usual one with no delay. Returns where the moves end. */
function codeUsual<Is3D, HasFields>(plan: usize, start: usize): usize {
  const baselineBytes = baselineBytesOf(plan);
  const limits = usualLimits(plan);
  const entries = pointer(given(Desk.entries));
  const baselines = pointer(given(Desk.baselines));
  const copies = gathered(Gathered.copy);
  const courses = hasTolerance(plan) ? gathered(Gathered.courses) : 0;
  const timeToStamp = given(Desk.timeToStamp);
  // A delay of 0 is a single one.
  const startBits = 1 + given(Desk.isPaced);
  let move = start;
  let indexBefore: u32 = -1;
  let bits: u32 = 0;
  for (let first = 0; first < given(Desk.length); first += SET_ENTRIES) {
    for (let rest = get<u32>(pointer(given(Desk.candidates)), first >> 5); rest; rest &= rest - 1) {
      const index = <u32>first + ctz(rest);
      const entry = get<i32>(entries, index);
      const copy = pointer(get<i32>(copies, index));
      const baseline = baselines + <usize>index * baselineBytes;
      const timing = v128.load(baseline);
      const delay =
        i32x4.extract_lane(timing, <u8>Baseline.sentAt) ^ i32x4.extract_lane(timing, <u8>Baseline.correctAt);
      const known = baseline + pointer(Baseline.groups);
      const course = courses + pointer(index * Course.words);
      const motion = courses ? get<i32>(course, Course.motion) : Motion.move;
      const syncedAt = i32x4.extract_lane(timing, <u8>Baseline.syncedAt);
      let code: u64 = 0;
      if (!(delay | (motion ^ Motion.move) | hasOtherChanges(entry, copy, syncedAt, timeToStamp))) {
        const groups = copy + pointer(Copy.groups);
        const predicted = courses ? get<v128>(course, Course.predicted) : lastsOf(known);
        code = inline.always(
          usualCode<Is3D, HasFields>(plan, groups, GROUP_BYTES, known, predicted, limits, startBits),
        );
      }
      if (code === 0) report(Desk.moveBits, UNFINISHED);
      put<u64>(move, Move.code, code);
      put<u64>(move, Move.index, <u64>index | ((<u64>(copy | <usize>motion)) << 32));
      move += pointer(Move.words);
      bits += lengthOf(code) + bitsOfSkip(index - indexBefore);
      indexBefore = index;
    }
  }
  if (given(Desk.moveBits) !== UNFINISHED) report(Desk.moveBits, bits);
  return move;
}

/** As `Roster.delayOf`. */
function delayOf(baseline: usize): u32 {
  const correctAt = get<i32>(baseline, Baseline.correctAt);
  const isAsSent = correctAt === get<i32>(baseline, Baseline.sentAt);
  return isAsSent ? 0 : given(Desk.timingBefore + Baseline.correctAt) - correctAt + 1;
}

/** Writes an entry's change at `target`, and returns its length, or 0 if it is not one for the kernels. */
function writeChange(plan: usize, index: u32, target: usize): u32 {
  const entry = get<i32>(pointer(given(Desk.entries)), index);
  const baseline = pointer(given(Desk.baselines)) + <usize>index * baselineBytesOf(plan);
  const copy = pointer(get<i32>(gathered(Gathered.copy), index));
  const groups = copy + pointer(Copy.groups);
  const known = baseline + pointer(Baseline.groups);
  if (entry & Entry.states || isEitherWide(groups, known)) return 0;
  const stamp = get<i32>(baseline, Baseline.syncedAt) + given(Desk.timeToStamp);
  const groupCount = get<usize>(plan, Plan.groupCount);
  let differing = inline.always(
    compareGroups(groups, GROUP_BYTES, known, groupCount, get<i32>(plan, Plan.coordinateCount)),
  );
  // An entity that has come back to where the replica has it has moved too.
  if (get<i32>(copy, Copy.movedAt) > stamp) differing |= Differing.coordinates;
  if (get<i32>(copy, Copy.fieldsChangedAt) > stamp) {
    if (stamp < 0 || get<i32>(trackOf(entry), Track.jumpedAt) > stamp) return 0;
    differing |= Differing.otherFields;
  }
  const course = hasTolerance(plan) ? gathered(Gathered.courses) + pointer(index * Course.words) : 0;
  const motion = course ? get<i32>(course, Course.motion) : motionOf(differing);
  if (motion === Motion.none && differing <= Differing.coordinates) return 0;
  const start = given(Desk.isPaced) ? appendUnsigned(target, 0, delayOf(baseline), Order.small) : 0;
  const end = inline.always(appendStepped(plan, groups, GROUP_BYTES, known, motion, differing, course, target, start));
  return end && listsFields(motion, differing)
    ? appendOtherFields(plan, trackOf(entry), copy, stamp, target, end)
    : end;
}

/** 0 if the change is not one for the kernels. */
function codeAny(plan: usize, index: u32): u64 {
  const offset = given(Desk.longCodeBytes);
  const target = pointer(given(Desk.longCodes)) + <usize>offset;
  const length = inline.always(writeChange(plan, index, target));
  if (length === 0 || length > <u32>given(Desk.mostMoveBits)) return 0;
  const isLong = length > <u32>Code.mostBits;
  report(Desk.longCodeBytes, offset + select<i32>(Code.mostLongBits / 8, 0, isLong));
  return select<u64>(<u64>offset, load<u64>(target), isLong) | ((<u64>length) << Code.lengthShift);
}

/** Codes the moves that have no code yet. Those that can have none go to `Desk.others`. Returns where the moves then end. */
function codeRest(plan: usize, start: usize, end: usize): usize {
  let kept = start;
  let indexBefore: u32 = -1;
  let bits: u32 = 0;
  for (let move = start; move < end; move += pointer(Move.words)) {
    const place = get<u64>(move, Move.index);
    const index = <u32>place;
    const code = get<u64>(move, Move.code) || codeAny(plan, index);
    if (code === 0) {
      put<u32>(pointer(given(Desk.others)), given(Desk.otherCount), index);
      report(Desk.otherCount, given(Desk.otherCount) + 1);
      continue;
    }
    put<u64>(kept, Move.code, code);
    put<u64>(kept, Move.index, place);
    kept += pointer(Move.words);
    bits += lengthOf(code) + bitsOfSkip(index - indexBefore);
    indexBefore = index;
  }
  report(Desk.moveBits, bits);
  return kept;
}

/** Returns where the moves end. */
export function codeMoves(plan: usize, moves: usize): usize {
  report(Desk.moveBits, 0);
  const is3D = get<i32>(plan, Plan.axes) === 3;
  let end: usize;
  if (!hasSteppedFields(plan)) end = is3D ? codeUsual<Yes, No>(plan, moves) : codeUsual<No, No>(plan, moves);
  else end = is3D ? codeUsual<Yes, Yes>(plan, moves) : codeUsual<No, Yes>(plan, moves);
  return given(Desk.moveBits) === UNFINISHED ? codeRest(plan, moves, end) : end;
}
