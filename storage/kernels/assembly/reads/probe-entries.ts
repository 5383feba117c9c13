// Hands out the entries of an index block from near to far, for `nearest` and `ray`.
//
// An entry's key is an f32 that is at most the distance in cells to anything in its box, with the entry's position in
// the lowest bits. Such keys differ, and order as integers do.

import { Block, BlockColumn, IndexEntry } from '../../../layout/grid';
import { EntryQueue, Probe, ProbeFlag, Scratch } from '../../../layout/scratch';
import { cellsPerUnit, entryWord, get, loadGroup, pointer, put, scratch } from '../common/memory';
import { isYes, joinHalves, No, spreadWord, Yes } from '../common/vectors';
import { passesFilter, pointInBlock } from './entries';

/** More than f32 arithmetic can be off by, as a fraction. */
const F32_SLACK: f64 = 2 ** -20;
/** The most time that a ray may take to cross a cell along one axis. Infinity would make NaN of a gap of 0. */
const SLOWEST: f32 = <f32>(2 ** 100);
/** That cap makes very late exit times too short, so entry times are capped at this. */
const LATEST: f32 = <f32>(2 ** 80);

function toF32(xy: v128, z: v128): v128 {
  return joinHalves(f32x4.demote_f64x2_zero(xy), f32x4.demote_f64x2_zero(z));
}

function slowness(): v128 {
  const heading = toF32(get<v128>(scratch, Probe.heading), get<v128>(scratch, Probe.heading + 4));
  const slowest = f32x4.splat(SLOWEST);
  return f32x4.max(f32x4.min(f32x4.div(f32x4.splat(1), heading), slowest), f32x4.neg(slowest));
}

function squaredGap(toLow: v128, toHigh: v128): v128 {
  const gap = f32x4.pmax(f32x4.pmax(toLow, f32x4.neg(toHigh)), f32x4.splat(0));
  return f32x4.mul(gap, gap);
}

/** Writes the keys, all ones for a miss, and returns the least of each four. */
function keyEntries<IsRay, UsesZ>(block: usize, queue: usize): v128 {
  const origin = joinHalves(pointInBlock(block, Probe.origin, 0), pointInBlock(block, Probe.origin, 2));
  const margin = f32x4.add(
    f32x4.splat(<f32>(get<f64>(scratch, Probe.margin) * cellsPerUnit * (1 + F32_SLACK))),
    f32x4.mul(f32x4.abs(origin), f32x4.splat(<f32>F32_SLACK)),
  );
  const above = f32x4.add(origin, margin);
  const below = f32x4.sub(origin, margin);
  const pace = isYes<IsRay>() ? slowness() : origin;
  const count = get<i32>(block, Block.count);
  let entries = i32x4(0, 1, 2, 3);
  let least = i32x4.splat(-1);
  for (let at: usize = 0; at < pointer(count); at += 16) {
    const group = block + pointer(Block.groups) + at * BlockColumn.count;
    const lowX = f32x4.sub(loadGroup(group, BlockColumn.min), spreadWord(above, 0));
    const highX = f32x4.sub(loadGroup(group, BlockColumn.max), spreadWord(below, 0));
    const lowY = f32x4.sub(loadGroup(group, BlockColumn.min + 1), spreadWord(above, 1));
    const highY = f32x4.sub(loadGroup(group, BlockColumn.max + 1), spreadWord(below, 1));
    const lowZ = isYes<UsesZ>() ? f32x4.sub(loadGroup(group, BlockColumn.min + 2), spreadWord(above, 2)) : lowY;
    const highZ = isYes<UsesZ>() ? f32x4.sub(loadGroup(group, BlockColumn.max + 2), spreadWord(below, 2)) : highY;
    let isHit = v128.and(
      passesFilter(group, get<i32>(scratch, Scratch.aimFlags)),
      i32x4.lt_s(entries, i32x4.splat(count)),
    );
    let distance: v128;
    if (isYes<IsRay>()) {
      const paceZ = spreadWord(pace, isYes<UsesZ>() ? 2 : 1);
      distance = f32x4.max(entryTime(lowX, highX, spreadWord(pace, 0)), entryTime(lowY, highY, spreadWord(pace, 1)));
      distance = f32x4.max(f32x4.max(distance, entryTime(lowZ, highZ, paceZ)), f32x4.splat(0));
      distance = f32x4.min(distance, f32x4.splat(LATEST));
      const exit = f32x4.min(exitTime(lowX, highX, spreadWord(pace, 0)), exitTime(lowY, highY, spreadWord(pace, 1)));
      isHit = v128.and(isHit, f32x4.le(distance, f32x4.min(exit, exitTime(lowZ, highZ, paceZ))));
    } else {
      const flat = f32x4.add(squaredGap(lowX, highX), squaredGap(lowY, highY));
      distance = f32x4.sqrt(isYes<UsesZ>() ? f32x4.add(flat, squaredGap(lowZ, highZ)) : flat);
    }
    const keys = v128.or(v128.bitselect(entries, distance, i32x4.splat(IndexEntry.positionMask)), v128.not(isHit));
    v128.store(queue + at, keys);
    least = i32x4.min_u(least, keys);
    entries = i32x4.add(entries, i32x4.splat(4));
  }
  return least;
}

function entryTime(toLow: v128, toHigh: v128, pace: v128): v128 {
  return f32x4.min(f32x4.mul(toLow, pace), f32x4.mul(toHigh, pace));
}

function exitTime(toLow: v128, toHigh: v128, pace: v128): v128 {
  return f32x4.max(f32x4.mul(toLow, pace), f32x4.mul(toHigh, pace));
}

function queueOf(block: usize): usize {
  return scratch + pointer(Probe.entryQueues + get<i32>(block, Block.height) * EntryQueue.words);
}

function leastOf(keys: v128): u32 {
  const halves = i32x4.min_u(keys, v128.shuffle<i64>(keys, keys, 1, 0));
  return <u32>i32x4.extract_lane(i32x4.min_u(halves, v128.shuffle<i32>(halves, halves, 1, 0, 3, 2)), 0);
}

/** The child of a key, or 0 if it is beyond the bound. */
function take(block: usize, queue: usize, key: u32): i32 {
  const bound = <f32>abs(get<f64>(scratch, Probe.bound) * cellsPerUnit * (1 + F32_SLACK));
  if (key > (reinterpret<u32>(bound) | IndexEntry.positionMask)) return 0;
  put<u32>(queue, EntryQueue.nextKey, key + 1);
  return load<i32>(entryWord(block, key & IndexEntry.positionMask, BlockColumn.child));
}

/** Opens a block, and returns its nearest child within the bound, or 0. One block of each height can be open. */
export function firstChild(address: i32): i32 {
  const block = pointer(address);
  const queue = queueOf(block);
  const flags = get<i32>(scratch, Probe.flags);
  let keys: v128;
  if (flags & ProbeFlag.ray) {
    keys = flags & ProbeFlag.is3D ? keyEntries<Yes, Yes>(block, queue) : keyEntries<Yes, No>(block, queue);
  } else keys = flags & ProbeFlag.is3D ? keyEntries<No, Yes>(block, queue) : keyEntries<No, No>(block, queue);
  return take(block, queue, leastOf(keys));
}

export function nextChild(address: i32): i32 {
  const block = pointer(address);
  const queue = queueOf(block);
  const nextKey = v128.load32_splat(queue + pointer(EntryQueue.nextKey));
  let least = i32x4.splat(-1);
  for (let at: usize = 0; at < pointer(get<i32>(block, Block.count)); at += 16) {
    const keys = v128.load(queue + at);
    least = i32x4.min_u(least, v128.or(keys, i32x4.lt_u(keys, nextKey)));
  }
  return take(block, queue, leastOf(least));
}
