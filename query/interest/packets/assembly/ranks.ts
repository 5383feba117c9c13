// Orders what competes for a packet: by distance, and by how long it has waited. A budget ranks all that is due for each
// packet, so these are counting sorts, which are several times faster here than a heap.

import { get, pointer, put } from '../../../../storage/kernels/assembly/common/memory';
import { Baseline, Desk, Gathered, Move, NUMBER_MASK, Rank, RankKey, Track } from '../layout';
import { measure } from './distances';
import { gather } from './gather';
import { baselineBytesOf, gathered, given, report, trackOf } from './memory';

const RANK_BYTES: usize = Rank.words * 4;

/**
 * Ranks the moves from `first` up to `end`, which are those of the roster on the `Desk`. It adds them to `Desk.ranks`, or
 * to `Desk.ownRanks` if their track is marked as the observer's own.
 */
export function rankMoves(plan: i32, first: i32, end: i32, step: f32): void {
  gather();
  measure(pointer(plan));
  const moves = pointer(given(Desk.moves));
  const entries = pointer(given(Desk.entries));
  const distances = gathered(Gathered.distance);
  const heldSince = pointer(given(Desk.baselines) + Baseline.heldSince);
  const baselineBytes = baselineBytesOf(pointer(plan));
  const number = given(Desk.timingBefore + Baseline.heldSince);
  let rank = pointer(given(Desk.ranks) + given(Desk.rankCount) * Rank.words);
  for (let move = first; move < end; move++) {
    const index = get<i32>(moves, move * Move.words + Move.index);
    const wait = (number - load<i32>(heldSince + <usize>index * baselineBytes)) & NUMBER_MASK;
    const distance = max(reinterpret<i32>(get<f32>(distances, index) * step), 0) >> RankKey.distanceShift;
    let target = rank;
    if (get<i32>(trackOf(get<i32>(entries, index)), Track.isOwn)) {
      target = pointer(given(Desk.ownRanks) + given(Desk.ownCount) * Rank.words);
      report(Desk.ownCount, given(Desk.ownCount) + 1);
    } else rank += RANK_BYTES;
    put<u64>(target, Rank.distance, <u64>distance | ((<u64>wait) << 32));
    put<i32>(target, Rank.item, move);
  }
  report(Desk.rankCount, <i32>((rank - pointer(given(Desk.ranks))) / RANK_BYTES));
}

/** Adds to a counter, and returns what it was. */
function bump(counter: usize, by: u32): u32 {
  const before = load<u32>(counter);
  store<u32>(counter, before + by);
  return before;
}

/** Turns counts of bytes into where each bucket starts in `target`. */
function placeBuckets(counts: usize, lastBucket: i32, target: usize): void {
  let start = <u32>target;
  for (let at = counts; at <= counts + pointer(lastBucket); at += 4) {
    const bytes = load<u32>(at);
    store<u32>(at, start);
    start += bytes;
  }
}

/**
 * Fills `Desk.nearest` and `Desk.longestWaiting`, each with a low word for the item and a high one of no meaning. Keys
 * that lie too far below the largest count as equal.
 */
export function sortRanks(): void {
  const ranks = pointer(given(Desk.ranks));
  const end = ranks + <usize>given(Desk.rankCount) * RANK_BYTES;
  if (end === ranks) return;
  let least = v128.load(ranks);
  let largest = least;
  for (let rank = ranks; rank < end; rank += RANK_BYTES) {
    least = i32x4.min_s(least, v128.load(rank));
    largest = i32x4.max_s(largest, v128.load(rank));
  }
  const spans = i32x4.min_s(i32x4.sub(largest, least), i32x4.splat(RankKey.count - 1));
  const lastByDistance = i32x4.extract_lane(spans, <u8>Rank.distance);
  const lastByWait = i32x4.extract_lane(spans, <u8>Rank.wait);
  const byDistance = pointer(Desk.buckets);
  const byWait = byDistance + pointer(lastByDistance + 1);
  memory.fill(byDistance, 0, pointer(lastByDistance + lastByWait + 2));

  // Each key gives way to the address of its bucket. Distances ascend, and waits descend.
  const origins = i32x4(<i32>byWait - 4, <i32>byWait, 0, 0);
  for (let rank = ranks; rank < end; rank += RANK_BYTES) {
    const below = i32x4.min_s(i32x4.sub(largest, v128.load(rank)), spans);
    const buckets = <u64>i64x2.extract_lane(i32x4.add(origins, i32x4.mul(below, i32x4(-4, 4, 0, 0))), 0);
    put<u64>(rank, Rank.distance, buckets);
    bump(<usize>buckets, 8);
    bump(<usize>(buckets >> 32), 8);
  }
  const nearest = pointer(given(Desk.nearest));
  placeBuckets(byDistance, lastByDistance, nearest);
  placeBuckets(byWait, lastByWait, pointer(given(Desk.longestWaiting)));
  for (let rank = ranks; rank < end; rank += RANK_BYTES) {
    const buckets = get<u64>(rank, Rank.distance);
    store<u64>(bump(<usize>buckets, 8), ((buckets >> 32) << 32) | <u64>get<u32>(rank, Rank.item));
  }
  const nearestEnd = nearest + <usize>given(Desk.rankCount) * 8;
  for (let at = nearest; at < nearestEnd; at += 8) {
    const sorted = load<u64>(at);
    store<u64>(bump(<usize>(sorted >> 32), 8), sorted);
  }
}
