// Writes a roster's moves as the items of a list, as write.ts does, and records what the replica will then have.

import { get, pointer } from '../../../../storage/kernels/assembly/common/memory';
import { Baseline, Code, Copy, Desk, Move, Plan } from '../layout';
import { appendCode, appendLong, pendingAt, skipCode } from './bits';
import { bitsOf, lengthOf } from './codes';
import { noteCorrection } from './drift';
import { advance, baselineBytesOf, GROUP_BYTES, given, hasTolerance, report } from './memory';

function appendMove(target: usize, position: u32, code: u64): u32 {
  if (lengthOf(code) <= <u32>Code.mostBits) return appendCode(target, position, code);
  const bits = pointer(given(Desk.longCodes)) + <usize>code;
  return appendLong(target, position, bits, Code.longPartBits / 8, lengthOf(code));
}

function writeMoves(moves: usize, end: usize, target: usize, start: u32): void {
  let at = target + <usize>(start >> 3);
  let used = <u64>(start & 7);
  let pending: u64 = 0;
  let next = -1;
  for (let move = moves; move < end; move += pointer(Move.words)) {
    const index = get<i32>(move, Move.index);
    const skip = next < 0 ? 0 : skipCode(index - next);
    const code = get<u64>(move, Move.code);
    pending |= bitsOf(skip) << used;
    used += skip >> Code.lengthShift;
    next = index + 1;
    if (used + (code >> Code.lengthShift) > <u64>Code.mostBits) {
      store<u64>(at, pending);
      const position = inline.always(appendMove(at, <u32>used, code));
      pending = pendingAt(at, position);
      used = position;
    } else {
      pending |= bitsOf(code) << used;
      used += code >> Code.lengthShift;
      store<u64>(at, pending);
      pending >>= used & ~7;
    }
    at += <usize>(used >> 3);
    used &= 7;
  }
  report(Desk.nextIndex, next);
  report(Desk.position, <u32>(at - target) * 8 + <u32>used);
}

function commitMoves(plan: usize, baselines: usize, moves: usize, end: usize): void {
  const baselineBytes = baselineBytesOf(plan);
  const groupCount = get<i32>(plan, Plan.groupCount);
  const drifts = hasTolerance(plan);
  const timing = get<v128>(0, Desk.timing);
  for (let move = moves; move < end; move += pointer(Move.words)) {
    const place = get<u64>(move, Move.index);
    const baseline = baselines + <usize>place * baselineBytes;
    const copyAndMotion = <usize>(place >> 32);
    const groups = (copyAndMotion & ~Move.motionBits) + pointer(Copy.groups);
    v128.store(baseline, timing);
    if (drifts) inline.always(noteCorrection(plan, baseline, groups, <i32>copyAndMotion & Move.motionBits));
    else advance(baseline + pointer(Baseline.groups), groups, GROUP_BYTES, groupCount);
  }
}

export function sendMoves(plan: i32, baselines: i32, moves: i32, count: i32, target: i32, start: u32): void {
  const end = pointer(moves + count * Move.words);
  writeMoves(pointer(moves), end, pointer(target), start);
  commitMoves(pointer(plan), pointer(baselines), pointer(moves), end);
}
