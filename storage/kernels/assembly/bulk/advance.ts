// Adds velocity times time to the f64 coordinates of a batch, in place. The batch's columns come in pairs: a
// coordinate, and then its velocity. The velocities are all f32 or all f64.

import { BatchColumn, BatchEntry } from '../../../layout/batch';
import { Cluster, ClusterByte, ColumnType, Flag, Lane, Shape } from '../../../layout/clusters';
import {
  cellSize,
  cellsPerUnit,
  column,
  firstLane,
  get,
  getByte,
  laneEnd,
  occupancy,
  originOf,
  pointer,
  put,
} from '../common/memory';
import { eightLaneBits, highWords, spreadLanes, VECTOR_LANES } from '../common/vectors';
import { loadWordAxes, originInCell, XY, Z } from '../writes/axes';
import { loadSides } from '../writes/body';
import { markLanes } from '../writes/columns';
import { bitsOfEight, clusterOf, columnAt, entryAt, halved, lanesOf, touchBatch } from './batch-entry';
import { refitChanged } from './fit';
import { areTooMany, chooseStrays, lanesOutside } from './strays';

/** In units of `cellSize`. After a step this short every body is still valid, and still near its cell. */
const MAX_STEP_CELLS: f64 = 0.25;
/** A cluster that already overhangs its cell by more than this class could drift on without limit. */
const MAX_REACH_CLASS: i32 = 48;
const MAX_ORIGIN_CELLS: f64 = 2 ** 30;

/** The top bits of eight velocities, without their sign. Read as unsigned they sort like speeds, with NaN last. */
function roughSpeeds<Velocity>(at: usize): v128 {
  const isWide = sizeof<Velocity>() === 8;
  const first = isWide ? highWords(v128.load(at), v128.load(at, 16)) : v128.load(at);
  const second = isWide ? highWords(v128.load(at, 32), v128.load(at, 48)) : v128.load(at, 16);
  return i16x8.shl(v128.shuffle<i16>(first, second, 1, 3, 5, 7, 9, 11, 13, 15), 1);
}

function roughSpeedOf<Velocity>(speed: f64): v128 {
  const top = sizeof<Velocity>() === 8 ? <u32>(reinterpret<u64>(speed) >> 48) : reinterpret<u32>(<f32>speed) >> 16;
  return i16x8.splat(<i16>(top << 1));
}

function listedColumn(cluster: usize, index: i32): usize {
  return column(cluster, get<i32>(columnAt(index), BatchColumn.offset));
}

/** Whether every entity of the batch's clusters is slower than `limit` along two axes, which may be the same. */
function areSlow<Velocity>(entryCount: i32, first: i32, second: i32, limit: f64): bool {
  const laneBits = eightLaneBits();
  let fastest = i16x8.splat(0);
  for (let entry = entryAt(0); entry < entryAt(entryCount); entry += pointer(BatchEntry.words)) {
    const cluster = clusterOf(entry);
    let at = listedColumn(cluster, first);
    const toSecond = listedColumn(cluster, second) - at;
    let rest = occupancy(cluster);
    do {
      const speeds = i16x8.max_u(roughSpeeds<Velocity>(at), roughSpeeds<Velocity>(at + toSecond));
      fastest = i16x8.max_u(fastest, v128.and(speeds, spreadLanes(rest, laneBits)));
      at += <usize>VECTOR_LANES * sizeof<Velocity>();
      rest >>= VECTOR_LANES;
    } while (rest);
  }
  return i16x8.all_true(i16x8.lt_u(fastest, roughSpeedOf<Velocity>(limit)));
}

function isFarOut(cluster: usize): bool {
  const distance = abs(originOf(cluster, 0)) + abs(originOf(cluster, 1)) + abs(originOf(cluster, 2));
  return distance * cellsPerUnit > MAX_ORIGIN_CELLS || getByte(cluster, ClusterByte.reachClass) > MAX_REACH_CLASS;
}

function canAdvance<Velocity>(entryCount: i32, columnCount: i32, time: f64): bool {
  for (let entry = entryAt(0); entry < entryAt(entryCount); entry += pointer(BatchEntry.words)) {
    if (get<i32>(clusterOf(entry), Cluster.flags) & Flag.oversized || isFarOut(clusterOf(entry))) return false;
  }
  const limit = (MAX_STEP_CELLS * cellSize) / abs(time);
  for (let index = 1; index < columnCount; index += 4) {
    if (!areSlow<Velocity>(entryCount, index, min(index + 2, columnCount - 1), limit)) return false;
  }
  return true;
}

/** Advances two lanes, and says which of them stayed the same. */
function advancePair<Velocity>(values: usize, velocities: usize, time: v128): v128 {
  const velocity =
    sizeof<Velocity>() === 8 ? v128.load(velocities) : f64x2.promote_low_f32x4(v128.load64_zero(velocities));
  const before = v128.load(values);
  const after = f64x2.add(before, f64x2.mul(velocity, time));
  v128.store(values, after);
  return i64x2.eq(before, after);
}

function advanceFour<Velocity>(values: usize, velocities: usize, time: v128): v128 {
  const first = advancePair<Velocity>(values, velocities, time);
  return halved(first, advancePair<Velocity>(values + 16, velocities + 2 * sizeof<Velocity>(), time));
}

/** Advances whole vectors, vacant lanes too. Returns the lanes that changed, or all of them unless it `compares`. */
function advanceByVector<Velocity>(values: usize, velocities: usize, lanes: u64, time: v128, compares: bool): u64 {
  const end = <usize>laneEnd(lanes);
  let same: u64 = 0;
  let lane: usize = 0;
  do {
    const at = velocities + lane * sizeof<Velocity>();
    const first = advanceFour<Velocity>(values + lane * 8, at, time);
    const second = advanceFour<Velocity>(values + lane * 8 + 32, at + 4 * sizeof<Velocity>(), time);
    if (compares) same |= bitsOfEight(first, second) << (<u64>lane);
    lane += VECTOR_LANES;
  } while (lane < end);
  return lanes & ~same;
}

function advanceByLane<Velocity>(values: usize, velocities: usize, lanes: u64, time: f64): u64 {
  let changed: u64 = 0;
  for (let rest = lanes; rest; rest &= rest - 1) {
    const lane = <usize>firstLane(rest);
    const before = load<f64>(values + lane * 8);
    const after = before + <f64>load<Velocity>(velocities + lane * sizeof<Velocity>()) * time;
    store<f64>(values + lane * 8, after);
    changed |= (<u64>(reinterpret<u64>(before) !== reinterpret<u64>(after))) << (<u64>lane);
  }
  return changed;
}

/** Returns the lanes that changed. */
function advanceCluster<Velocity>(cluster: usize, lanes: u64, columnCount: i32, time: f64): u64 {
  // Any other lane has an entity that an earlier batch has advanced and sent here.
  const isWhole = lanes === occupancy(cluster) && get<i32>(cluster, Cluster.capacity) >= VECTOR_LANES;
  const times = f64x2.splat(time);
  let changed: u64 = 0;
  for (let index = 0; index < columnCount; index += 2) {
    const values = listedColumn(cluster, index);
    const velocities = listedColumn(cluster, index + 1);
    if (!isWhole) changed |= advanceByLane<Velocity>(values, velocities, lanes, time);
    else if (changed === lanes) inline.always(advanceByVector<Velocity>(values, velocities, lanes, times, false));
    else changed |= inline.always(advanceByVector<Velocity>(values, velocities, lanes, times, true));
  }
  return changed;
}

function advanceAs<Velocity>(entryCount: i32, columnCount: i32, time: f64): bool {
  if (!canAdvance<Velocity>(entryCount, columnCount, time)) return false;
  for (let entry = entryAt(0); entry < entryAt(entryCount); entry += pointer(BatchEntry.words)) {
    const changed = inline.always(advanceCluster<Velocity>(clusterOf(entry), lanesOf(entry), columnCount, time));
    put<u64>(entry, BatchEntry.changedLow, changed);
  }
  return true;
}

/**
 * Advances, stamps and refits the batch's clusters, and leaves in each entry the lanes that changed and the strays to
 * move. False, with nothing written, if some step might be too long for that.
 */
export function advance(entryCount: i32, columnCount: i32, time: f64, stamp: i32): bool {
  touchBatch(entryCount, columnCount);
  const isDone =
    get<i32>(columnAt(1), BatchColumn.type) === ColumnType.f32
      ? advanceAs<f32>(entryCount, columnCount, time)
      : advanceAs<f64>(entryCount, columnCount, time);
  if (!isDone) return false;
  // Marking one coordinate as stale makes `refit` rewrite the filter of all of them.
  refitChanged(entryCount, 1);
  for (let entry = entryAt(0); entry < entryAt(entryCount); entry += pointer(BatchEntry.words)) {
    const cluster = clusterOf(entry);
    const changed = get<u64>(entry, BatchEntry.changedLow);
    if (!changed) continue;
    inline.always(markLanes(cluster, Cluster.changes, Lane.changedAt, changed, stamp));
    if (isBoxAtHome(cluster)) continue;
    let strays = lanesOutside(cluster, true) & changed;
    if (areTooMany(strays)) strays = chooseStrays(entry, strays, lanesOutside(cluster, false));
    put<u64>(entry, BatchEntry.suspectsLow, strays);
  }
  return true;
}

function isAtHomeAlong(cluster: usize, axis: i32): bool {
  const middle = f32x4.demote_f64x2_zero(f64x2.mul(originInCell(cluster, axis), f64x2.splat(cellsPerUnit)));
  const halfWidth = loadWordAxes(cluster + pointer(Cluster.homeHalfWidth), axis);
  const home = v128.shuffle<i64>(f32x4.sub(halfWidth, middle), f32x4.add(halfWidth, middle), 0, 2);
  return !v128.any_true(f32x4.gt(loadSides(cluster, axis), home));
}

/** A quick way to tell that a cluster has no strays. */
function isBoxAtHome(cluster: usize): bool {
  const isFlat = !(get<i32>(cluster, Cluster.flags) & Shape.is3D);
  return inline.always(isAtHomeAlong(cluster, XY)) && (isFlat || isAtHomeAlong(cluster, Z));
}
