// Writes the items of a list of changes. The caller writes what leads to the first item, and then copies these bits.
// They start `start` bits into the target, as in the packet's word, so that copying them needs no shifts.

import { get, pointer, put } from '../../../../storage/kernels/assembly/common/memory';
import { Code, Copy, Desk, Entry, Group, ITEM_WORDS, Plan, Track } from '../layout';
import { appendAbsolute, canBeAbsolute, stateAfterAbsolute } from './absolute';
import { appendCode, appendLong, MOST_APPENDED_BITS, pendingAt, skipCode } from './bits';
import { bitsOf, lengthOf } from './codes';
import { copyOf, GROUP_BYTES, given, groupsOf, lastsOf, report, trackOf } from './memory';
import { codeOf, SAME } from './relative';
import { firstWords, fourthWords, secondWords, thirdWords } from './transpose';

/** After this many changes in a row, the next are likely to follow too. */
const STREAK: i32 = 3;

/** The bits of a code, after the one that says that no entry was skipped. */
function itemOf(code: u64): u64 {
  return (bitsOf(code) << 1) | 1;
}

/** Joins two items, which lie in the words of `items`. Their lengths lie in those of `lengths`. */
function joinItems(items: u64, lengths: u64): u64 {
  return <u64>(<u32>items) | ((items >> 32) << lengths);
}

/**
 * The usual case: goes on, four entries at a time, while they are in step and have changed once, by a short code. It
 * returns where it stopped, and `Desk.position` has the position.
 */
function appendFours(start: usize, end: usize, synced: i32, target: usize, position: u32): usize {
  const syncedStamps = i32x4.splat(synced);
  let at = target + <usize>(position >> 3);
  let used = <u64>(position & 7);
  let pending = pendingAt(target, position);
  let entries = start;
  for (; entries + 16 <= end; entries += 16) {
    const low = load<u64>(entries);
    const high = load<u64>(entries, 8);
    if ((low | high) & (((<u64>Entry.states) << 32) | Entry.states)) break;
    const a = v128.load(pointer(<i32>low));
    const b = v128.load(pointer(<i32>(low >> 32)));
    const c = v128.load(pointer(<i32>high));
    const d = v128.load(pointer(<i32>(high >> 32)));
    const changedOnce = v128.andnot(
      i32x4.gt_s(firstWords(a, b, c, d), syncedStamps),
      i32x4.gt_s(secondWords(a, b, c, d), syncedStamps),
    );
    // 0 unless it has a code to share.
    const codeLengths = v128.and(i32x4.shr_u(fourthWords(a, b, c, d), Code.lengthShift - 32), changedOnce);
    const ones = i32x4.splat(1);
    if (!v128.any_true(i32x4.ge_u(i32x4.sub(codeLengths, ones), i32x4.splat(MOST_APPENDED_BITS / 4 - 1)))) {
      const items = v128.or(i32x4.shl(thirdWords(a, b, c, d), 1), ones);
      const lowLengths = <u64>i64x2.extract_lane(i32x4.add(codeLengths, ones), 0);
      const highLengths = <u64>i64x2.extract_lane(i32x4.add(codeLengths, ones), 1);
      pending |= joinItems(i64x2.extract_lane(items, 0), lowLengths) << used;
      used += <u64>(<u32>lowLengths) + (lowLengths >> 32);
      pending |= joinItems(i64x2.extract_lane(items, 1), highLengths) << used;
      used += <u64>(<u32>highLengths) + (highLengths >> 32);
      store<u64>(at, pending);
      at += <usize>(used >> 3);
      pending >>= used & ~7;
      used &= 7;
      continue;
    }
    if (v128.any_true(i32x4.ge_u(i32x4.sub(codeLengths, ones), i32x4.splat(Code.mostBits)))) break;
    const codeA = <u64>i64x2.extract_lane(a, 1);
    pending |= itemOf(codeA) << used;
    used += (codeA >> Code.lengthShift) + 1;
    store<u64>(at, pending);
    at += <usize>(used >> 3);
    pending >>= used & ~7;
    used &= 7;
    const codeB = <u64>i64x2.extract_lane(b, 1);
    pending |= itemOf(codeB) << used;
    used += (codeB >> Code.lengthShift) + 1;
    store<u64>(at, pending);
    at += <usize>(used >> 3);
    pending >>= used & ~7;
    used &= 7;
    const codeC = <u64>i64x2.extract_lane(c, 1);
    pending |= itemOf(codeC) << used;
    used += (codeC >> Code.lengthShift) + 1;
    store<u64>(at, pending);
    at += <usize>(used >> 3);
    pending >>= used & ~7;
    used &= 7;
    const codeD = <u64>i64x2.extract_lane(d, 1);
    pending |= itemOf(codeD) << used;
    used += (codeD >> Code.lengthShift) + 1;
    store<u64>(at, pending);
    at += <usize>(used >> 3);
    pending >>= used & ~7;
    used &= 7;
  }
  report(Desk.position, <u32>(at - target) * 8 + <u32>used);
  return entries;
}

/** A track's code may be a long one. */
function appendCodeOf(track: usize, code: u64, target: usize, start: u32): u32 {
  if (lengthOf(code) <= <u32>Code.mostBits) return appendCode(target, start, code);
  return appendLong(target, start, track + pointer(Track.longCode), pointer(Track.chunkWords), lengthOf(code));
}

/** The code of a track's last change, for a replica that had it at rest before. */
function codeFromRest(plan: usize, track: usize): u64 {
  const groups = groupsOf(track);
  const known = pointer(Desk.known);
  for (let at: usize = 0; at < get<usize>(plan, Plan.groupCount) * GROUP_BYTES; at += GROUP_BYTES) {
    v128.store(known + at, i32x4.sub(v128.load(groups + at), lastsOf(groups + at)));
    put<u64>(known + at, Group.lasts, 0);
  }
  const code = codeOf(plan, groups, GROUP_BYTES, known);
  return code === SAME ? 0 : code;
}

/** In place of a code, for a change that is to be absolute. */
const ABSOLUTE: u64 = 1;

/** For an entry that has changed: its code, `ABSOLUTE`, or 0 if it is not for the kernels. */
function findCode(plan: usize, entry: i32, synced: i32): u64 {
  const track = trackOf(entry);
  const code = get<u64>(track, Track.code);
  const state = entry & Entry.states;
  if (state === Entry.unknown || get<i32>(track, Track.changedBefore) > synced) {
    return canBeAbsolute(copyOf(track), synced) ? ABSOLUTE : 0;
  }
  if (state === Entry.inStep || code === 0) return code;
  return get<i32>(copyOf(track), Copy.fieldsChangedAt) <= synced ? codeFromRest(plan, track) : 0;
}

function nextChange(entries: usize, from: i32, length: i32, synced: i32): i32 {
  let index = from;
  while (index < length && get<i32>(trackOf(get<i32>(entries, index)), Track.changedAt) <= synced) index++;
  return index;
}

/**
 * For a roster with no baselines, whose replica has every change up to the stamp `synced`: the first entry from `from`
 * on that has changed, or `length`. If the kernels cannot write that change, it returns its complement.
 */
export function findShared(plan: i32, entries: i32, from: i32, length: i32, synced: i32): i32 {
  const index = nextChange(pointer(entries), from, length, synced);
  return index === length || findCode(pointer(plan), get<i32>(pointer(entries), index), synced) ? index : ~index;
}

/** Writes from an entry that `findShared` found on. It returns the index of the first change that it left out, or
 * of an entry before that. `Desk.laggingCount` has how many of those that it wrote had changed twice. */
export function writeShared(
  plan: i32,
  entriesAddress: i32,
  from: i32,
  length: i32,
  synced: i32,
  targetAddress: i32,
  start: u32,
): i32 {
  const entries = pointer(entriesAddress);
  const target = pointer(targetAddress);
  let position = start;
  let index = from;
  let next = from;
  let laggingCount = 0;
  // Trying four at a time is wasted where only some entities change.
  let streak = STREAK;
  while (index < length) {
    const entry = get<i32>(entries, index);
    const track = trackOf(entry);
    const isUsual =
      <i32>((entry & Entry.states) === Entry.inStep) & <i32>(get<i32>(track, Track.changedBefore) <= synced);
    const code = isUsual ? get<u64>(track, Track.code) : findCode(pointer(plan), entry, synced);
    if (code === 0) break;
    if (index > from) position = appendCode(target, position, skipCode(index - next));
    if (code === ABSOLUTE) {
      position = appendAbsolute(pointer(plan), copyOf(track), synced, target, position);
      put<i32>(entries, index, (entry & ~Entry.states) | stateAfterAbsolute(pointer(plan), copyOf(track)));
      laggingCount += <i32>(get<i32>(track, Track.changedBefore) > synced);
    } else {
      position = appendCodeOf(track, code, target, position);
      put<i32>(entries, index, entry & ~Entry.states);
    }
    streak = select<i32>(streak + 1, 0, index === next);
    index = next = index + 1;
    // An absolute change can take more than its share of the room.
    if (position > <u32>(index - from) * ITEM_WORDS * 32) break;
    if (streak >= STREAK) {
      next = <i32>(
        ((appendFours(entries + pointer(next), entries + pointer(length), synced, target, position) - entries) >> 2)
      );
      position = given(Desk.position);
    }
    index = nextChange(entries, next, length, synced);
  }
  report(Desk.position, position);
  report(Desk.laggingCount, laggingCount);
  report(Desk.nextIndex, next);
  return index;
}
