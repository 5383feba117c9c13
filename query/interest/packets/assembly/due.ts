// For a roster with baselines: finds the entries that have changed and that no rate delays.

import { get, joinLanes, pointer, put } from '../../../../storage/kernels/assembly/common/memory';
import { LINE_BYTES } from '../../../../storage/kernels/assembly/common/prefetch';
import { spreadWord } from '../../../../storage/kernels/assembly/common/vectors';
import { Baseline, Desk, Gathered, Move, RateRecord, SET_ENTRIES, Track } from '../layout';
import { measure } from './distances';
import { findOffCourse } from './drift';
import { gather } from './gather';
import { baselineBytesOf, gathered, given, hasTolerance, noteCorrect, report, trackOf } from './memory';
import { codeMoves } from './moves';
import { firstWords, secondWords } from './transpose';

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
  const stamps = gathered(Gathered.changedAt);
  const distances = gathered(Gathered.distance);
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
  const drifts = hasTolerance(plan);
  let held: u32 = 0;
  for (let first = 0; first < length; first += SET_ENTRIES) {
    const count = min(length - first, SET_ENTRIES);
    const all = <u32>-1 >> <u32>(SET_ENTRIES - count);
    let sets: u64 = 0;
    for (let rate = 0; rate < max(given(Desk.rateCount), <i32>!drifts); rate += 2)
      sets |= sift(baselineBytes, first, count, get<v128>(rates, rate * RateRecord.words));
    const courses = drifts ? findOffCourse(plan, first, count) : 0;
    const wide = <u32>(courses >> 32);
    const changed = drifts ? <u32>courses | wide : <u32>sets & all;
    const delayed = <u32>(sets >> 32) & ~wide;
    put<u32>(pointer(given(Desk.candidates)), first >> 5, changed & ~delayed);
    held |= changed & delayed;
    for (let rest = all ^ changed; rest; rest &= rest - 1)
      noteCorrect(baselines + (<usize>first + ctz(rest)) * baselineBytes, timing);
  }
  report(Desk.hasDelayed, <i32>(held !== 0));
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
  touchRoster(plan);
  gather();
  if (given(Desk.rateCount) > 0) measure(plan);
  findCandidates(plan);
  if (!given(Desk.isPaced) && !hasTolerance(plan)) report(Desk.laggingCount, countLagging());
  return <i32>((codeMoves(plan, moves) - moves) / pointer(Move.words));
}
