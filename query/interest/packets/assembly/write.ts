// Writes the items of a list of changes. The caller writes what leads to the first item, and then copies these bits.
// They start `start` bits into the target, as in the packet's word, so that copying them needs no shifts.

import { get, pointer, put } from '../../../../storage/kernels/assembly/common/memory';
import { Baseline, Code, Copy, Desk, Entry, Group, Move, Plan, Track } from '../layout';
import { bitsOf, codeOf, golombBits, lengthOf, SAME, usualAxes, usualLimits, zerosOf } from './codes';
import { advance, baselineBytesOf, copyOf, GROUP_BYTES, given, groupsOf, lastsOf, report, trackOf } from './memory';

/** A long code is written this many bytes at a time. */
const PART_BYTES: u32 = 6;

/** Adds up to 57 bits at a position, which counts bits from `target`, and returns the position after them. */
function append(target: usize, position: u32, bits: u64, length: u32): u32 {
  const at = target + <usize>(position >> 3);
  store<u64>(at, (<u64>load<u8>(at) & (((<u64>1) << (<u64>(position & 7))) - 1)) | (bits << (<u64>(position & 7))));
  return position + length;
}

/** A one if nothing was skipped, or else a zero and the count. */
function skipCode(skipped: u32): u64 {
  const zeros = zerosOf(skipped + 1);
  const isSkip = <u32>(skipped !== 0);
  return (golombBits(skipped + 1, zeros) << (<u64>isSkip)) | ((<u64>(2 * zeros + 1 + isSkip)) << Code.lengthShift);
}

function appendSkip(target: usize, position: u32, skipped: u32): u32 {
  const code = skipCode(skipped);
  return append(target, position, bitsOf(code), lengthOf(code));
}

/**
 * The usual case: goes on while the entries from `start` on are in step and have changed once, by a short code. It
 * returns where they end, and `Desk.position` has the position.
 */
function appendRun(start: usize, end: usize, synced: i32, target: usize, position: u32): usize {
  let at = target + <usize>(position >> 3);
  let used = <u64>(position & 7);
  let pending = <u64>load<u8>(at) & (((<u64>1) << used) - 1);
  let entries = start;
  for (; entries < end; entries += 4) {
    const entry = load<i32>(entries);
    const track = trackOf(entry);
    const stamps = get<u64>(track, Track.changedAt);
    const code = get<u64>(track, Track.code);
    if (<i32>stamps <= synced || <i32>(stamps >> 32) > synced) break;
    if (entry & Entry.states || lengthOf(code) - 1 >= <u32>Code.mostBits) break;
    pending |= ((bitsOf(code) << 1) | 1) << used;
    used += (code >> Code.lengthShift) + 1;
    store<u64>(at, pending);
    at += <usize>(used >> 3);
    pending >>= used & ~7;
    used &= 7;
  }
  report(Desk.position, <u32>(at - target) * 8 + <u32>used);
  return entries;
}

function appendCode(target: usize, start: u32, track: usize, code: u64): u32 {
  if (lengthOf(code) <= <u32>Code.mostBits) return append(target, start, bitsOf(code), lengthOf(code));
  const parts = track + pointer(Track.longCode);
  for (let done: u32 = 0; done < lengthOf(code); done += PART_BYTES * 8) {
    const part = parts + pointer((done / Code.longPartBits) * Track.chunkWords);
    append(target, start + done, load<u64>(part + <usize>((done % Code.longPartBits) >> 3)), 0);
  }
  return start + lengthOf(code);
}

/** The code of a track's last change, for a replica that had it at rest before. */
function codeFromRest(plan: usize, track: usize): u64 {
  const groups = groupsOf(track);
  const known = pointer(Desk.known);
  for (let at: usize = 0; at < get<usize>(plan, Plan.groupCount) * GROUP_BYTES; at += GROUP_BYTES) {
    v128.store(known + at, i32x4.sub(v128.load(groups + at), lastsOf(groups + at)));
    put<u64>(known + at, Group.lasts, 0);
  }
  const code = codeOf(plan, groups, GROUP_BYTES, known, usualAxes(plan), usualLimits(plan));
  return code === SAME ? 0 : code;
}

/** The code that an entry can share, if its track has changed, or 0. */
function sharedCode(plan: usize, entry: i32, synced: i32): u64 {
  const track = trackOf(entry);
  const code = get<u64>(track, Track.code);
  if (code === 0 || get<i32>(track, Track.changedBefore) > synced) return 0;
  if ((entry & Entry.states) === Entry.inStep) return code;
  const isKnown = (entry & Entry.states) === Entry.atRest && get<i32>(copyOf(track), Copy.fieldsChangedAt) <= synced;
  return isKnown ? codeFromRest(plan, track) : 0;
}

function nextChange(entries: usize, from: i32, length: i32, synced: i32): i32 {
  let index = from;
  while (index < length && get<i32>(trackOf(get<i32>(entries, index)), Track.changedAt) <= synced) index++;
  return index;
}

/**
 * For a roster with no baselines, whose replica has every change up to the stamp `synced`: the first entry from `from`
 * on that has changed, or `length`. If the entry has no code to share, it returns its complement.
 */
export function findShared(plan: i32, entries: i32, from: i32, length: i32, synced: i32): i32 {
  const index = nextChange(pointer(entries), from, length, synced);
  return index === length || sharedCode(pointer(plan), get<i32>(pointer(entries), index), synced) ? index : ~index;
}

/** Writes from an entry that `findShared` found on. It stops at a change that has no code, and returns that index. */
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
  while (index < length) {
    const entry = get<i32>(entries, index);
    const code = sharedCode(pointer(plan), entry, synced);
    if (code === 0) break;
    if (index > from) position = appendSkip(target, position, index - next);
    position = appendCode(target, position, trackOf(entry), code);
    put<i32>(entries, index, entry & ~Entry.states);
    const runEnd = appendRun(entries + pointer(index + 1), entries + pointer(length), synced, target, position);
    position = given(Desk.position);
    next = <i32>((runEnd - entries) >> 2);
    index = nextChange(entries, next, length, synced);
  }
  report(Desk.nextIndex, next);
  return index;
}

/** Writes some moves, and records what the replica will then have. */
export function sendMoves(
  plan: i32,
  baselinesAddress: i32,
  moves: i32,
  count: i32,
  targetAddress: i32,
  start: u32,
): void {
  const baselines = pointer(baselinesAddress);
  const baselineBytes = baselineBytesOf(pointer(plan));
  const groupCount = get<i32>(pointer(plan), Plan.groupCount);
  const timing = get<v128>(0, Desk.timing);
  const end = pointer(moves + count * Move.words);
  const target = pointer(targetAddress);
  let at = target + <usize>(start >> 3);
  let used = <u64>(start & 7);
  let pending: u64 = 0;
  let next = -1;
  for (let move = pointer(moves); move < end; move += pointer(Move.words)) {
    const place = get<u64>(move, Move.index);
    const index = <i32>place;
    const baseline = baselines + <usize>index * baselineBytes;
    v128.store(baseline, timing);
    advance(baseline + pointer(Baseline.groups), <usize>(place >> 32) + pointer(Copy.groups), GROUP_BYTES, groupCount);
    const skip = next < 0 ? 0 : skipCode(index - next);
    const code = get<u64>(move, Move.code);
    pending |= bitsOf(skip) << used;
    used += skip >> Code.lengthShift;
    // Only a long skip and a long code do not fit together.
    if (used + (code >> Code.lengthShift) >= 64) {
      store<u64>(at, pending);
      at += <usize>(used >> 3);
      pending >>= used & ~7;
      used &= 7;
    }
    pending |= bitsOf(code) << used;
    used += code >> Code.lengthShift;
    store<u64>(at, pending);
    at += <usize>(used >> 3);
    pending >>= used & ~7;
    used &= 7;
    next = index + 1;
  }
  report(Desk.nextIndex, next);
  report(Desk.position, <u32>(at - target) * 8 + <u32>used);
}
