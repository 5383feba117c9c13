// For a roster with baselines: finds the entries that have changed and that no rate delays, and codes them.

import { get, joinLanes, pointer, put } from '../../../../storage/kernels/assembly/common/memory';
import { LINE_BYTES } from '../../../../storage/kernels/assembly/common/prefetch';
import { spreadWord } from '../../../../storage/kernels/assembly/common/vectors';
import { Baseline, Code, Copy, Desk, Entry, Move, Plan, RateRecord, Track } from '../layout';
import {
  bitsOf,
  bitsOfSkip,
  codeOf,
  golombBits,
  lengthOf,
  SAME,
  toCode,
  usualAxes,
  usualLimits,
  zerosOf,
} from './codes';
import { gatherStamps, measure } from './distances';
import { listOffCourse } from './drift';
import { baselineBytesOf, copyOf, GROUP_BYTES, given, noteCorrect, report, trackOf } from './memory';
import { firstWords, secondWords } from './transpose';

/** `Desk.candidates` has a word of bits for each so many entries. */
const SET_ENTRIES: i32 = 32;

/** Reads a byte of each cache line. In order and in a tight loop, that is several times faster than as they are needed. */
function touchRoster(plan: usize): void {
  const end = pointer(given(Desk.baselines)) + <usize>given(Desk.length) * baselineBytesOf(plan);
  let touched = 0;
  for (let at = pointer(given(Desk.entries)); at < end; at += LINE_BYTES) touched += load<u8>(at);
  report(Desk.known, touched);
}

/** For a roster that the last packet passed over, since its replica had every change. */
function noteAllCorrect(plan: usize): void {
  for (let index = 0; index < given(Desk.length); index++) {
    noteCorrect(pointer(given(Desk.baselines)) + <usize>index * baselineBytesOf(plan), get<v128>(0, Desk.timingBefore));
  }
}

/** The bits that lie in four lanes, as one word. */
function joinBits(lanes: v128): u32 {
  const halves = i64x2.extract_lane(lanes, 0) | i64x2.extract_lane(lanes, 1);
  return <u32>(halves | (halves >> 32));
}

/**
 * Two sets of up to `SET_ENTRIES` entries from `first` on: in the low word those that have changed, and in the high word
 * those that one of a pair of rates delays. Bits after `count` mean nothing.
 */
function sift(baselineBytes: usize, first: i32, count: i32, rates: v128): u64 {
  const entries = pointer(given(Desk.entries));
  const stamps = pointer(given(Desk.stamps));
  const distances = pointer(given(Desk.distances));
  const time = v128.load32_splat(pointer(Desk.timing + Baseline.sentAt));
  const timeToStamp = v128.load32_splat(pointer(Desk.timeToStamp));
  let baseline = pointer(given(Desk.baselines)) + <usize>first * baselineBytes;
  let bits = i32x4(1, 2, 4, 8);
  let changed = i32x4.splat(0);
  let delayed = changed;
  let at = pointer(first);
  do {
    const a = v128.load(baseline);
    const b = v128.load(baseline + baselineBytes);
    const c = v128.load(baseline + 2 * baselineBytes);
    const d = v128.load(baseline + 3 * baselineBytes);
    const isNewer = i32x4.gt_s(v128.load(stamps + at), i32x4.add(secondWords(a, b, c, d), timeToStamp));
    const isStale = i32x4.shr_s(i32x4.shl(v128.load(entries + at), 30), 31);
    changed = v128.or(changed, v128.and(v128.or(isNewer, isStale), bits));
    const waited = i32x4.sub(time, firstWords(a, b, c, d));
    const distance = v128.load(distances + at);
    const byFirst = v128.and(f32x4.gt(distance, spreadWord(rates, 0)), i32x4.lt_s(waited, spreadWord(rates, 1)));
    const bySecond = v128.and(f32x4.gt(distance, spreadWord(rates, 2)), i32x4.lt_s(waited, spreadWord(rates, 3)));
    delayed = v128.or(delayed, v128.and(v128.or(byFirst, bySecond), bits));
    bits = i32x4.shl(bits, 4);
    baseline += 4 * baselineBytes;
    at += 16;
  } while (at < pointer(first + count));
  return joinLanes(joinBits(changed), joinBits(delayed));
}

/** Fills `Desk.candidates` with the entries that have changed and that no rate delays. It notes the unchanged as correct. */
function findCandidates(plan: usize): void {
  const length = given(Desk.length);
  const baselines = pointer(given(Desk.baselines));
  const baselineBytes = baselineBytesOf(plan);
  const rates = pointer(given(Desk.rates));
  const timing = get<v128>(0, Desk.timing);
  let held: u32 = 0;
  for (let first = 0; first < length; first += SET_ENTRIES) {
    const count = min(length - first, SET_ENTRIES);
    const all = <u32>-1 >> <u32>(SET_ENTRIES - count);
    let sets: u64 = 0;
    let rate = 0;
    do {
      sets |= sift(baselineBytes, first, count, get<v128>(rates, rate * RateRecord.words));
      rate += 2;
    } while (rate < given(Desk.rateCount));
    const changed = <u32>sets & all;
    const delayed = <u32>(sets >> 32);
    put<u32>(pointer(given(Desk.candidates)), first >> 5, changed & ~delayed);
    held |= changed & delayed;
    for (let rest = all ^ changed; rest; rest &= rest - 1)
      noteCorrect(baselines + (<usize>first + ctz(rest)) * baselineBytes, timing);
  }
  report(Desk.hasDelayed, <i32>(held !== 0));
}

/** Puts what a delayed change says first before a code, as `Roster.delayOf` works it out. 0 if that is too long. */
function withDelay(code: u64, correctAt: i32): u64 {
  const next: u32 = given(Desk.timingBefore + Baseline.correctAt) - correctAt + 2;
  const length = 2 * zerosOf(next) + 1;
  return toCode(golombBits(next, zerosOf(next)) | (bitsOf(code) << (<u64>length)), length + lengthOf(code));
}

function listOther(index: usize): void {
  put<usize>(pointer(given(Desk.others)), given(Desk.otherCount), index);
  report(Desk.otherCount, given(Desk.otherCount) + 1);
}

/** Makes moves of the candidates, or else lists them as others. Returns where the moves end. */
function codeMoves(plan: usize, moves: usize, limits: v128): usize {
  const entries = pointer(given(Desk.entries));
  const baselines = pointer(given(Desk.baselines));
  const baselineBytes = baselineBytesOf(plan);
  const timeToStamp = given(Desk.timeToStamp);
  const isPaced = given(Desk.isPaced);
  const axes = usualAxes(plan);
  let indexBefore: u32 = -1;
  let bits: u32 = 0;
  for (let first = 0; first < given(Desk.length); first += SET_ENTRIES) {
    for (let rest = get<u32>(pointer(given(Desk.candidates)), first >> 5); rest; rest &= rest - 1) {
      const index = <usize>first + ctz(rest);
      const entry = load<i32>(entries + index * 4);
      const copy = copyOf(trackOf(entry));
      const baseline = baselines + index * baselineBytes;
      const timing = v128.load(baseline);
      const known = i32x4.extract_lane(timing, <u8>Baseline.syncedAt) + timeToStamp;
      const values = copy + pointer(Copy.groups);
      let code = inline.always(codeOf(plan, values, GROUP_BYTES, baseline + pointer(Baseline.groups), axes, limits));
      if (<i32>(code <= SAME) | (entry & Entry.states) | <i32>(get<i32>(copy, Copy.fieldsChangedAt) > known)) {
        listOther(index);
        continue;
      }
      if (isPaced) {
        const sentAt = i32x4.extract_lane(timing, <u8>Baseline.sentAt);
        const correctAt = i32x4.extract_lane(timing, <u8>Baseline.correctAt);
        // The usual delay is 0, whose code is a single one.
        if (sentAt === correctAt) code += bitsOf(code) + ((<u64>1) << Code.lengthShift) + 1;
        else code = withDelay(code, correctAt);
        if (lengthOf(code) - 1 >= <u32>Code.mostBits) {
          listOther(index);
          continue;
        }
      }
      put<u64>(moves, Move.code, code);
      put<u64>(moves, Move.index, <u64>index | ((<u64>copy) << 32));
      moves += pointer(Move.words);
      bits += lengthOf(code) + bitsOfSkip(<u32>index - indexBefore);
      indexBefore = <u32>index;
    }
  }
  report(Desk.moveBits, bits);
  return moves;
}

/** How many entries have changed twice since the last packet. */
function countLagging(): i32 {
  const entries = pointer(given(Desk.entries));
  const end = entries + pointer(given(Desk.length));
  const synced = given(Desk.timingBefore + Baseline.syncedAt) + given(Desk.timeToStamp);
  let count = 0;
  for (let at = entries; at < end; at += 4)
    count += <i32>(get<i32>(trackOf(load<i32>(at)), Track.changedBefore) > synced);
  return count;
}

/** Returns how many moves it made. `Desk.others` gets the indices of the other entries that may be due. */
export function findDue(planAddress: i32, movesAddress: i32, wasPassedOver: bool): i32 {
  const plan = pointer(planAddress);
  const moves = pointer(movesAddress);
  report(Desk.laggingCount, 0);
  report(Desk.otherCount, 0);
  report(Desk.hasDelayed, 0);
  if (wasPassedOver) noteAllCorrect(plan);
  if (get<f64>(plan, Plan.tolerance) > 0) {
    report(Desk.otherCount, listOffCourse(plan, pointer(given(Desk.others))));
    return 0;
  }
  touchRoster(plan);
  if (given(Desk.rateCount) > 0) measure(planAddress);
  else gatherStamps();
  findCandidates(plan);
  if (!given(Desk.isPaced)) report(Desk.laggingCount, countLagging());
  return <i32>((codeMoves(plan, moves, usualLimits(plan)) - moves) / pointer(Move.words));
}
