// Reserves room for moves in a packet that cannot hold them all. They are written last and in order, so what one adds
// depends on its reserved neighbours in the list.

import { get, pointer, put } from '../../../../storage/kernels/assembly/common/memory';
import { Desk, MOST_MISFITS, Move, MoveList } from '../layout';
import { bitsOfSkip, lengthOf } from './codes';
import { given, report } from './memory';

function wordAt(set: usize, word: i32): u64 {
  return load<u64>(set + <usize>word * 8);
}

function isIn(set: usize, number: i32): bool {
  return ((wordAt(set, number >> 6) >> <u64>number) & 1) !== 0;
}

/** The largest member below `number`, or something below `start` if there is none from there on. */
function memberBefore(set: usize, number: i32, start: i32): i32 {
  let at = number >> 6;
  let word = wordAt(set, at) & ~((<u64>-1) << (<u64>number));
  while (word === 0 && at > start >> 6) word = wordAt(set, --at);
  return at * 64 + 63 - <i32>clz(word);
}

/** The least member from `number` on, or at least `end` if there is none below that. */
function memberFrom(set: usize, number: i32, end: i32): i32 {
  let at = number >> 6;
  let word = wordAt(set, at) & ((<u64>-1) << (<u64>number));
  while (word === 0 && at < end >> 6) word = wordAt(set, ++at);
  return at * 64 + <i32>ctz(word);
}

function indexOf(moves: usize, move: i32): u32 {
  return get<u32>(moves, move * Move.words + Move.index);
}

/** How many bits a move would add to those that are reserved. */
function bitsAddedBy(moves: usize, reserved: usize, lists: usize, move: i32): i32 {
  let list = lists;
  while (move >= get<i32>(list, MoveList.end)) list += pointer(MoveList.words);
  const start = get<i32>(list, MoveList.start);
  const end = get<i32>(list, MoveList.end);
  const before = inline.always(memberBefore(reserved, move, start));
  const after = inline.always(memberFrom(reserved, move, end));
  const index = indexOf(moves, move);
  const indexBefore: u32 = before < start ? -1 : indexOf(moves, before);
  const bits = bitsOfSkip(index - indexBefore) + lengthOf(get<u64>(moves, move * Move.words + Move.code));
  if (after >= end) return before < start ? bits + get<u32>(list, MoveList.frameBits) : bits;
  const indexAfter = indexOf(moves, after);
  return bits + bitsOfSkip(indexAfter - index) - bitsOfSkip(indexAfter - indexBefore);
}

function add(set: usize, number: i32): void {
  store<u64>(set + <usize>(number >> 6) * 8, wordAt(set, number >> 6) | ((<u64>1) << (<u64>number)));
}

export function isReserved(move: i32): bool {
  return isIn(pointer(given(Desk.reserved)), move);
}

/** False if the reserved moves would then take more than `room` bits. */
export function tryToReserve(move: i32, room: i32): bool {
  const reserved = pointer(given(Desk.reserved));
  const added = bitsAddedBy(pointer(given(Desk.moves)), reserved, pointer(given(Desk.moveLists)), move);
  if (given(Desk.reservedBits) + added > room) return false;
  add(reserved, move);
  report(Desk.reservedBits, given(Desk.reservedBits) + added);
  return true;
}

/**
 * Goes through the ranked items, of which the longest waiting and the nearest take turns, and reserves moves within
 * `room` bits until they take `target`. It returns an item that is no move for the caller to try, or -1 at the end.
 */
export function reserveOthers(moveCount: i32, room: i32, target: i32): i32 {
  const moves = pointer(given(Desk.moves));
  const reserved = pointer(given(Desk.reserved));
  const lists = pointer(given(Desk.moveLists));
  let next = pointer(given(Desk.nextInTurn));
  let waiting = pointer(given(Desk.nextOutOfTurn));
  let bits = given(Desk.reservedBits);
  let takenCount = given(Desk.takenCount);
  let item = -1;
  do {
    do {
      item = load<i32>(next);
      if (item >= 0) next += 8;
    } while (<u32>item < <u32>moveCount && isIn(reserved, item));
    if (<u32>item >= <u32>moveCount) break;
    const added = inline.always(bitsAddedBy(moves, reserved, lists, item));
    if (bits + added <= room) {
      add(reserved, item);
      bits += added;
      takenCount++;
      const other = waiting;
      waiting = next;
      next = other;
    } else {
      report(Desk.misfitCount, given(Desk.misfitCount) + 1);
      if (given(Desk.misfitCount) === MOST_MISFITS) break;
    }
  } while (bits < target);
  report(Desk.nextInTurn, <i32>(next >> 2));
  report(Desk.nextOutOfTurn, <i32>(waiting >> 2));
  report(Desk.reservedBits, bits);
  report(Desk.takenCount, takenCount);
  return item >= moveCount ? item : -1;
}

/** Closes up the reserved ones among the moves from `start` up to `end`, and returns how many they are. */
export function keepReserved(start: i32, end: i32): i32 {
  const moves = pointer(given(Desk.moves));
  const reserved = pointer(given(Desk.reserved));
  let kept = start;
  for (let move = start; move < end; move++) {
    put<v128>(moves, kept * Move.words, get<v128>(moves, move * Move.words));
    kept += <i32>isIn(reserved, move);
  }
  return kept - start;
}
