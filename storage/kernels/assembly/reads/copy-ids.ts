// Copies the ids of some of a cluster's lanes as f64: one by one if they are few, and otherwise four lanes a step.

import { Cluster, Flag, HotLane } from '../../../layout/clusters';
import { Section } from '../../../layout/globals';
import { idAt } from '../common/ids';
import { firstLane, get, hotColumn, pointer } from '../common/memory';
import { interleaveHigh, interleaveLow } from '../common/vectors';
import { loadWords } from '../writes/axes';

/** Up to this many lanes, it is faster to find each. */
const FEW_LANES: i32 = 12;
/** Digit n is the number of bits in n. */
const BIT_COUNTS: u64 = ((<u64>0x43323221) << 32) | 0x32212110;
/** An f64 with this high word is 2^52 plus its low word. */
const HIGH_WORD: i32 = 0x43300000;

function shuffleFor(fourLanes: u32): usize {
  return pointer(Section.shuffles) + <usize>fourLanes * 16;
}

/** Fills `Section.shuffles`, once for each arena. */
export function makeShuffles(): void {
  for (let lanes: u32 = 0; lanes < 16; lanes++) {
    for (let rest = lanes, at = shuffleFor(lanes); rest; rest &= rest - 1, at += 4)
      store<u32>(at, 0x03020100 + ctz(rest) * 0x04040404);
  }
}

/** Returns the other lanes. With fewer than two, it reads just past the column. */
function copyTwo(ids: usize, lanes: u64, target: usize): u64 {
  const rest = lanes & (lanes - 1);
  v128.store(target, f64x2.convert_low_i32x4_u(loadWords(ids + <usize>ctz(lanes) * 4, ids + <usize>ctz(rest) * 4)));
  return rest & (rest - 1);
}

/** Copies those of four neighbouring ids that have a bit at the bottom of `lanes`, and returns where they end. */
function copyOfFour(ids: usize, lanes: u32, target: usize): usize {
  const packed = i8x16.swizzle(v128.load(ids), v128.load(shuffleFor(lanes & 15)));
  v128.store(target, f64x2.sub(interleaveLow(packed, i32x4.splat(HIGH_WORD)), f64x2.splat(2 ** 52)));
  v128.store(target, f64x2.sub(interleaveHigh(packed, i32x4.splat(HIGH_WORD)), f64x2.splat(2 ** 52)), 16);
  return target + <usize>((BIT_COUNTS >> <u64>((lanes & 15) * 4)) & 15) * 8;
}

/** It overshoots by up to four. */
export function copyClusterIds(cluster: usize, lanes: u64, start: usize): void {
  let ids = hotColumn(cluster, HotLane.id);
  let target = start;
  let rest = lanes;
  if (get<i32>(cluster, Cluster.flags) & Flag.hasWideIds) {
    for (; rest; rest &= rest - 1, target += 8) store<f64>(target, idAt(cluster, firstLane(rest)));
  } else if (<i32>popcnt(lanes) > FEW_LANES) {
    do {
      target = copyOfFour(ids + 16, <u32>rest >> 4, copyOfFour(ids, <u32>rest, target));
      target = copyOfFour(ids + 48, <u32>rest >> 12, copyOfFour(ids + 32, <u32>rest >> 8, target));
      ids += 64;
      rest >>= 16;
    } while (rest);
  } else {
    do {
      rest = copyTwo(ids, copyTwo(ids, rest, target), target + 16);
      target += 32;
    } while (rest);
  }
}
