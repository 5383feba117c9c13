// The bulk drains: loops that take a walk's lanes a cluster at a time.

import { show } from '../storage/checks.js';
import { fail } from '../storage/errors.js';
import { countLanes, highBit, lowBit, nextLane, RunList } from '../storage/lanes.js';
import { Lane, Limit } from '../storage/layout.js';
import { doubleColumn, idAt } from '../storage/page.js';
import { Core } from './core.js';
import type { ColumnFiller } from './fill-columns.js';
import { copyLanes, IdList } from './id-list.js';
import { Mode, type Walk } from './walk.js';

const EVERYTHING = 2 ** 30;
/** Longer lists are not kept for the next call. */
const KEPT_LENGTH = 2 ** 16;
let sharedList = new IdList();
const body = new Core();

export function checkBuffer(buffer: Float64Array, call: string): void {
  if (!(buffer instanceof Float64Array)) fail('INVALID_QUERY', `${call} needs a Float64Array, got ${show(buffer)}`);
}

/** Moves as many of the open cluster's lanes as fit to `ids`, from `start` on, and returns where they end. */
export function takeLanes(walk: Walk, ids: Float64Array, start: number, filler: ColumnFiller | undefined): number {
  const { i32, f64 } = walk.store.arena;
  const { cluster, low, high } = walk;
  let laterLow = 0;
  let laterHigh = 0;
  if (ids.length - start < Limit.lanes && countLanes(low, high) > ids.length - start) {
    laterLow = low;
    laterHigh = high;
    for (let room = ids.length - start; room > 0; room--) {
      if (laterLow !== 0) laterLow &= (laterLow - 1) | 0;
      else laterHigh &= (laterHigh - 1) | 0;
    }
  }
  walk.low = laterLow;
  walk.high = laterHigh;
  if (filler !== undefined) filler.write(cluster, low ^ laterLow, high ^ laterHigh, start);
  return copyLanes(f64, doubleColumn(i32, cluster, Lane.id), low ^ laterLow, high ^ laterHigh, ids, start);
}

export function fill(walk: Walk, ids: Float64Array, filler: ColumnFiller | undefined): number {
  if ((walk.mode === Mode.ordered || walk.byId) && filler === undefined) {
    const copied = walk.copyListed(ids);
    if (copied >= 0) return copied;
  }
  const isDirect = filler === undefined && walk.byId === false;
  let count = 0;
  while (count < ids.length) {
    if (isDirect && walk.canScanDirectly()) count = walk.scan.stepInto(walk.aim, walk.filter, walk.runs, ids, count);
    else if (walk.isOver || !walk.advance(ids.length - count)) break;
    else count = takeLanes(walk, ids, count, filler);
  }
  return count;
}

/** Takes the open cluster's lanes in ascending order of id. */
export function takeLanesById(walk: Walk, ids: Float64Array): number {
  const list = emptyList();
  list.pushLanes(walk.store.arena, walk.cluster, walk.low, walk.high);
  list.sort();
  const count = Math.min(list.length, ids.length);
  for (let index = 0; index < count; index++) ids[index] = list.ids[index];
  const { low, high } = walk;
  for (let lane = nextLane(low, high, 0); lane < Limit.lanes && count > 0; lane = nextLane(low, high, lane + 1)) {
    if (idAt(walk.store.arena, walk.cluster, lane) > ids[count - 1]) continue;
    walk.low &= ~lowBit(lane);
    walk.high &= ~highBit(lane);
  }
  return count;
}

export function count(walk: Walk): number {
  let total = 0;
  while (walk.canScanDirectly()) total += walk.scan.stepCounting(walk.aim, walk.filter, walk.runs);
  while (!walk.isOver && walk.advanceInAnyOrder(EVERYTHING)) {
    total += countLanes(walk.low, walk.high);
    walk.low = walk.high = 0;
  }
  return total;
}

export function toArray(walk: Walk): number[] {
  const list = emptyList();
  while (walk.advanceInAnyOrder(EVERYTHING)) {
    list.pushLanes(walk.store.arena, walk.cluster, walk.low, walk.high);
    walk.low = walk.high = 0;
  }
  if (walk.mode !== Mode.ordered) list.sort();
  if (list.ids.length > KEPT_LENGTH) sharedList = new IdList();
  return list.toArray();
}

export function toRuns(walk: Walk): RunList {
  const runs = new RunList();
  while (walk.advance(EVERYTHING)) {
    runs.push(walk.cluster, walk.low, walk.high);
    walk.low = walk.high = 0;
  }
  return runs;
}

/** The match whose centre is nearest that of `aim`. */
export function closest(walk: Walk, aim: Core): number | undefined {
  const { store } = walk;
  const x = middleOf(aim.minX, aim.maxX);
  const y = middleOf(aim.minY, aim.maxY);
  const z = middleOf(aim.minZ, aim.maxZ);
  let bestId = Infinity;
  let bestSquared = Infinity;
  while (walk.advanceInAnyOrder(EVERYTHING)) {
    const { cluster, low, high } = walk;
    for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
      body.read(store.arena, store.tableOf(cluster), cluster, lane);
      const squared =
        (body.centerX - x) ** 2 + (body.centerY - y) ** 2 + (aim.is3D && body.is3D ? body.centerZ - z : 0) ** 2;
      if (squared > bestSquared) continue;
      const id = idAt(store.arena, cluster, lane);
      if (squared < bestSquared || id < bestId) bestId = id;
      bestSquared = squared;
    }
    walk.low = walk.high = 0;
  }
  return bestId === Infinity ? undefined : bestId;
}

/** An unbounded side has no middle, so the other side stands in, or else the world's origin. */
function middleOf(min: number, max: number): number {
  if (!Number.isFinite(min)) return Number.isFinite(max) ? max : 0;
  return Number.isFinite(max) ? (min + max) / 2 : min;
}

function emptyList(): IdList {
  sharedList.length = 0;
  return sharedList;
}
