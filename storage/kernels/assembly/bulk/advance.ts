// Adds velocity times time to the f64 coordinates of a batch, in place. The batch's columns come in pairs: a
// coordinate, and then its f32 or f64 velocity.

import { BatchArea, BatchColumn, BatchEntry } from '../../../layout/batch';
import { Cluster, ClusterHalf, ColumnType, Flag, Lane } from '../../../layout/clusters';
import { Section } from '../../../layout/globals';
import { BlockColumn } from '../../../layout/grid';
import {
  axisCount,
  blockOf,
  cellOrigin,
  cellSize,
  cellsPerUnit,
  column,
  get,
  getHalf,
  laneEnd,
  occupancy,
  originOf,
  pointer,
  put,
  putHalf,
} from '../common/memory';
import { VECTOR_LANES } from '../common/vectors';
import { boxSide } from '../writes/body';
import { markLanes } from '../writes/columns';
import { bitsOfEight, clusterOf, columnAt, entryAt, halved, lanesOf, touchBatch } from './batch-entry';
import { refit } from './fit';
import { copySameLanes } from './scatter';
import { areTooMany, chooseStrays, lanesOutside } from './strays';

/** In units of `cellSize`. After a step this short every body is still valid, and still near its cell. */
const MAX_STEP_CELLS: f64 = 0.25;
/** A cluster that already overhangs its cell by more than this class could drift on without limit. */
const MAX_REACH_CLASS: i32 = 48;
const MAX_ORIGIN_CELLS: f64 = 2 ** 30;

/** Whether every occupied lane is slower than `limit`. False for NaN. */
function isSlow<Velocity>(cluster: usize, velocities: usize, limit: f64): bool {
  const end = <usize>laneEnd(occupancy(cluster));
  let slow: u64 = 0;
  for (let lane: usize = 0; lane < end; lane += VECTOR_LANES) {
    const at = velocities + lane * sizeof<Velocity>();
    const second = areSlow<Velocity>(at + 4 * sizeof<Velocity>(), limit);
    slow |= bitsOfEight(areSlow<Velocity>(at, limit), second) << (<u64>lane);
  }
  return !(occupancy(cluster) & ~slow);
}

function areSlow<Velocity>(at: usize, limit: f64): v128 {
  if (sizeof<Velocity>() === 4) return f32x4.lt(f32x4.abs(v128.load(at)), f32x4.splat(<f32>limit));
  const limits = f64x2.splat(limit);
  return halved(f64x2.lt(f64x2.abs(v128.load(at)), limits), f64x2.lt(f64x2.abs(v128.load(at, 16)), limits));
}

function canAdvance(cluster: usize, columnCount: i32, limit: f64): bool {
  const distance = abs(originOf(cluster, 0)) + abs(originOf(cluster, 1)) + abs(originOf(cluster, 2));
  if (get<i32>(cluster, Cluster.flags) & Flag.oversized || distance * cellsPerUnit > MAX_ORIGIN_CELLS) return false;
  let isSafe = getHalf(cluster, ClusterHalf.reachClass) <= MAX_REACH_CLASS;
  for (let index = 1; index < columnCount && isSafe; index += 2) {
    const velocities = column(cluster, get<i32>(columnAt(index), BatchColumn.offset));
    isSafe =
      get<i32>(columnAt(index), BatchColumn.type) === ColumnType.f32
        ? inline.always(isSlow<f32>(cluster, velocities, limit))
        : isSlow<f64>(cluster, velocities, limit);
  }
  return isSafe;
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

/** Returns the lanes that changed, with any vacant ones. Unless it `compares`, that is all of them. */
function advanceColumn<Velocity>(cluster: usize, values: usize, velocities: usize, time: f64, compares: bool): u64 {
  const end = <usize>laneEnd(occupancy(cluster));
  let same: u64 = 0;
  if (get<i32>(cluster, Cluster.capacity) < VECTOR_LANES) {
    for (let lane: usize = 0; lane < end; lane++) {
      const before = load<f64>(values + lane * 8);
      const after = before + <f64>load<Velocity>(velocities + lane * sizeof<Velocity>()) * time;
      store<f64>(values + lane * 8, after);
      same |= (<u64>(reinterpret<u64>(before) === reinterpret<u64>(after))) << (<u64>lane);
    }
    return ~same;
  }
  for (let lane: usize = 0; lane < end; lane += VECTOR_LANES) {
    const at = velocities + lane * sizeof<Velocity>();
    const first = advanceFour<Velocity>(values + lane * 8, at, f64x2.splat(time));
    const second = advanceFour<Velocity>(values + lane * 8 + 32, at + 4 * sizeof<Velocity>(), f64x2.splat(time));
    if (compares) same |= bitsOfEight(first, second) << (<u64>lane);
  }
  return ~same;
}

/**
 * Advances, stamps and refits the batch's clusters, and leaves in each entry the lanes that changed and the strays to
 * move. False, with nothing written, if some step might be too long for that.
 */
export function advance(entryCount: i32, columnCount: i32, time: f64, stamp: i32): bool {
  const limit = (MAX_STEP_CELLS * cellSize) / abs(time);
  touchBatch(entryCount, columnCount);
  for (let entry = entryAt(0); entry < entryAt(entryCount); entry += pointer(BatchEntry.words)) {
    const cluster = clusterOf(entry);
    if (!inline.always(canAdvance(cluster, columnCount, limit))) return false;
  }
  for (let entry = entryAt(0); entry < entryAt(entryCount); entry += pointer(BatchEntry.words)) {
    const cluster = clusterOf(entry);
    const lanes = lanesOf(entry);
    // Entities that an earlier batch has sent here have been advanced already, so their values are put back.
    const otherLanes = occupancy(cluster) & ~lanes;
    const saved = pointer(Section.workspace + BatchArea.otherLanes);
    let changed: u64 = 0;
    for (let index = 0; index < columnCount; index += 2) {
      const values = column(cluster, get<i32>(columnAt(index), BatchColumn.offset));
      const velocities = column(cluster, get<i32>(columnAt(index + 1), BatchColumn.offset));
      copySameLanes<u64>(values, saved, otherLanes);
      if (get<i32>(columnAt(index + 1), BatchColumn.type) !== ColumnType.f32) {
        changed |= lanes & advanceColumn<f64>(cluster, values, velocities, time, true);
      } else if (changed === lanes) inline.always(advanceColumn<f32>(cluster, values, velocities, time, false));
      else changed |= lanes & inline.always(advanceColumn<f32>(cluster, values, velocities, time, true));
      copySameLanes<u64>(saved, values, otherLanes);
    }
    put<u64>(entry, BatchEntry.changedLow, changed);
    if (!changed) continue;
    markLanes(cluster, Cluster.changes, Lane.changedAt, changed, stamp);
    // Marking one coordinate as stale makes `refit` rewrite the filter of all of them.
    refit(get<i32>(entry, BatchEntry.cluster), 1);
    putHalf(cluster, ClusterHalf.looseWrites, 0);
    let strays = isBoxAtHome(cluster) ? 0 : lanesOutside(cluster, true) & changed;
    if (areTooMany(strays)) strays = chooseStrays(entry, strays, lanesOutside(cluster, false));
    put<u64>(entry, BatchEntry.suspectsLow, strays);
  }
  return true;
}

/** A quick way to tell that a cluster has no strays. */
function isBoxAtHome(cluster: usize): bool {
  let isInside = true;
  for (let axis = 0; axis < axisCount(get<i32>(cluster, Cluster.flags)); axis++) {
    const middle = (originOf(cluster, axis) - cellOrigin(blockOf(cluster), axis)) * cellsPerUnit;
    const below = middle - <f64>load<f32>(boxSide(cluster, BlockColumn.min, axis));
    const above = <f64>load<f32>(boxSide(cluster, BlockColumn.max, axis)) - middle;
    if (max(below, above) > <f64>get<f32>(cluster, Cluster.homeHalfWidth + axis)) isInside = false;
  }
  return isInside;
}
