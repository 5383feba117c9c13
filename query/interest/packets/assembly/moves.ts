// Codes the candidates of a roster with baselines. A tight loop takes the usual moves, and a second pass the rest.

import { get, pointer, put } from '../../../../storage/kernels/assembly/common/memory';
import { isYes, No, Yes } from '../../../../storage/kernels/assembly/common/vectors';
import { Baseline, Code, Copy, Desk, Entry, Gathered, Move, Plan, SET_ENTRIES } from '../layout';
import {
  bitsOf,
  bitsOfSkip,
  codeOf,
  golombBits,
  isUsual,
  laterGroupsDiffer,
  lengthOf,
  SAME,
  toCode,
  usualCode,
  usualLimits,
  zerosOf,
} from './codes';
import { baselineBytesOf, GROUP_BYTES, gathered, given, lastsOf, report } from './memory';

/** `Desk.moveBits` while some move has no code yet. */
const UNFINISHED: i32 = -1;

/** Not 0 if an entry has stale references, or has had a column that is not stepped change. */
function hasOtherChanges(entry: i32, copy: usize, syncedAt: i32, timeToStamp: i32): i32 {
  return (entry & Entry.states) | <i32>(get<i32>(copy, Copy.fieldsChangedAt) > syncedAt + timeToStamp);
}

/** Makes a move of each candidate, with a code if it is a usual one with no delay. Returns where the moves end. */
function codeUsual<Is3D, HasMoreGroups>(plan: usize, start: usize): usize {
  const baselineBytes = baselineBytesOf(plan);
  const groupCount = get<usize>(plan, Plan.groupCount);
  const limits = usualLimits(plan);
  const entries = pointer(given(Desk.entries));
  const baselines = pointer(given(Desk.baselines));
  const copies = gathered(Gathered.copy);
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
      const group = baseline + pointer(Baseline.groups);
      const moved = i32x4.sub(get<v128>(copy, Copy.groups), v128.load(group));
      let code = inline.always(usualCode<Is3D>(moved, lastsOf(group), startBits));
      const delay =
        i32x4.extract_lane(timing, <u8>Baseline.sentAt) ^ i32x4.extract_lane(timing, <u8>Baseline.correctAt);
      let isOther = hasOtherChanges(entry, copy, i32x4.extract_lane(timing, <u8>Baseline.syncedAt), timeToStamp);
      if (isYes<HasMoreGroups>())
        isOther |= <i32>laterGroupsDiffer(copy + pointer(Copy.groups), GROUP_BYTES, group, groupCount);
      const isLong = <i32>(lengthOf(code) > <u32>Code.mostBits);
      if (delay | isOther | isLong | <i32>!isUsual(moved, limits) | <i32>!v128.any_true(moved)) {
        code = 0;
        report(Desk.moveBits, UNFINISHED);
      }
      put<u64>(move, Move.code, code);
      put<u64>(move, Move.index, <u64>index | ((<u64>copy) << 32));
      move += pointer(Move.words);
      bits += lengthOf(code) + bitsOfSkip(index - indexBefore);
      indexBefore = index;
    }
  }
  if (given(Desk.moveBits) !== UNFINISHED) report(Desk.moveBits, bits);
  return move;
}

/** Puts what a delayed change says first before a code, as `Roster.delayOf` works it out. 0 if that is too long. */
function withDelay(code: u64, baseline: usize): u64 {
  const correctAt = get<i32>(baseline, Baseline.correctAt);
  const isAsSent = correctAt === get<i32>(baseline, Baseline.sentAt);
  const next: u32 = isAsSent ? 1 : given(Desk.timingBefore + Baseline.correctAt) - correctAt + 2;
  const length = 2 * zerosOf(next) + 1;
  return toCode(golombBits(next, zerosOf(next)) | (bitsOf(code) << (<u64>length)), length + lengthOf(code));
}

/** 0 if the change is not one for the kernels. */
function codeAny(plan: usize, index: u32, copy: usize): u64 {
  const entry = get<i32>(pointer(given(Desk.entries)), index);
  const baseline = pointer(given(Desk.baselines)) + <usize>index * baselineBytesOf(plan);
  if (hasOtherChanges(entry, copy, get<i32>(baseline, Baseline.syncedAt), given(Desk.timeToStamp))) return 0;
  const code = codeOf(plan, copy + pointer(Copy.groups), GROUP_BYTES, baseline + pointer(Baseline.groups));
  if (code <= SAME) return 0;
  return given(Desk.isPaced) ? withDelay(code, baseline) : code;
}

/** Codes the moves that have no code yet. Those that can have none go to `Desk.others`. Returns where the moves then end. */
function codeRest(plan: usize, start: usize, end: usize): usize {
  let kept = start;
  let indexBefore: u32 = -1;
  let bits: u32 = 0;
  for (let move = start; move < end; move += pointer(Move.words)) {
    const place = get<u64>(move, Move.index);
    const index = <u32>place;
    const code = get<u64>(move, Move.code) || codeAny(plan, index, <usize>(place >> 32));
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
  if (get<i32>(plan, Plan.groupCount) === 1)
    end = is3D ? codeUsual<Yes, No>(plan, moves) : codeUsual<No, No>(plan, moves);
  else end = is3D ? codeUsual<Yes, Yes>(plan, moves) : codeUsual<No, Yes>(plan, moves);
  return given(Desk.moveBits) === UNFINISHED ? codeRest(plan, moves, end) : end;
}
