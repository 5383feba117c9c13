// The bulk drains: loops that take a walk's lanes a cluster at a time.

import { show } from '../../storage/base/checks.js';
import { fail } from '../../storage/base/errors.js';
import { middleOf } from '../../storage/base/intervals.js';
import { copyLaneIds, idAt } from '../../storage/entities/page.js';
import { Limit, Run } from '../../storage/layout/clusters.js';
import { countLanes, highBit, lowBit, nextLane, RunList } from '../../storage/layout/lanes.js';
import { copyRecords } from '../results/copy-ids.js';
import { IdList, toArray } from '../results/id-list.js';
import { RoundedBox } from '../shapes/rounded-box.js';
import type { ColumnFiller } from './fill-columns.js';
import { Mode, type Walk } from './walk.js';

const EVERYTHING = 2 ** 30;
/** Longer lists are not kept for the next call. */
const KEPT_LENGTH = 2 ** 16;
let sharedList = new IdList();
const body = new RoundedBox();
const taken = new RunList();

export function checkBuffer(buffer: Float64Array, call: string): void {
  if (!(buffer instanceof Float64Array)) fail('INVALID_QUERY', `${call} needs a Float64Array, got ${show(buffer)}`);
}

/** Takes up to `room` of the open cluster's lanes, and returns how many. */
function take(walk: Walk, room: number): number {
  const open = countLanes(walk.low, walk.high);
  if (open <= room) walk.low = walk.high = 0;
  else for (let rest = room; rest > 0; rest--) walk.dropFirstLane();
  return Math.min(open, room);
}

/** Moves as many of the open cluster's lanes as fit to `ids`, from `start` on, and returns where they end. */
export function takeLanes(walk: Walk, ids: Float64Array, start: number): number {
  const { cluster, low, high } = walk;
  take(walk, ids.length - start);
  return copyLaneIds(walk.store.arena, cluster, low ^ walk.low, high ^ walk.high, ids, start);
}

export function fill(walk: Walk, ids: Float64Array): number {
  if (walk.isAtStart === false) return fillFrom(walk, ids, 0);
  // Most fills take all of an area that has just been aimed at, in one step of the scan.
  walk.isAtStart = false;
  const count = walk.scan.stepInto(walk.aim, walk.filter, walk.runs, ids, 0);
  return walk.runs.length === 0 && walk.scan.isDone ? count : fillFrom(walk, ids, count);
}

function fillFrom(walk: Walk, ids: Float64Array, start: number): number {
  if (walk.mode === Mode.ordered || walk.byId === true) {
    const copied = walk.listing.copyTo(walk, ids);
    if (copied >= 0) return copied;
  }
  let count = start;
  while (count < ids.length) {
    if (walk.canScanDirectly()) count = walk.scan.stepInto(walk.aim, walk.filter, walk.runs, ids, count);
    else if (walk.isOver || !walk.advance(ids.length - count)) break;
    else count = takeLanes(walk, ids, count);
  }
  return count;
}

/** Takes runs in batches, and has the kernels copy each batch a column at a time. */
export function fillWithColumns(walk: Walk, ids: Float64Array, filler: ColumnFiller): number {
  let count = 0;
  while (count < ids.length && walk.advance(ids.length - count)) {
    const start = count;
    const end = Math.min(ids.length, start + Limit.scratchIds);
    taken.length = 0;
    do {
      const { cluster, low, high } = walk;
      count += take(walk, end - count);
      taken.push(cluster, low ^ walk.low, high ^ walk.high);
    } while (count < end && taken.length < Limit.scratchRuns * Run.words && mayGoOn(walk) && walk.advance(end - count));
    copyRecords(walk.store.arena, taken.words, taken.length, Run.words, Run.low, ids, start);
    filler.write(taken, start, count);
  }
  return count;
}

/** Whether the batch can take another run. Scanning further could evict the clusters that are already in it. */
function mayGoOn(walk: Walk): boolean {
  return !walk.store.isPersistent || (walk.isPlain && walk.hasQueuedHits);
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

export function listRemaining(walk: Walk): number[] {
  const list = emptyList();
  for (;;) {
    list.reserve(list.length + Limit.scratchIds);
    if (walk.canScanDirectly())
      list.length = walk.scan.stepInto(walk.aim, walk.filter, walk.runs, list.ids, list.length);
    else if (walk.isOver || !walk.advanceInAnyOrder(EVERYTHING)) break;
    else list.length = takeLanes(walk, list.ids, list.length);
  }
  if (walk.mode !== Mode.ordered) list.sort();
  if (list.ids.length > KEPT_LENGTH) sharedList = new IdList();
  return toArray(list.ids, list.length);
}

export function takeRuns(walk: Walk, runs: RunList): void {
  while (walk.advance(EVERYTHING)) {
    runs.push(walk.cluster, walk.low, walk.high);
    walk.low = walk.high = 0;
  }
}

/** The match whose centre is nearest that of `aim`. */
export function closest(walk: Walk, aim: RoundedBox): number | undefined {
  const { store } = walk;
  const x = centerOfAim(aim.minX, aim.maxX);
  const y = centerOfAim(aim.minY, aim.maxY);
  const z = centerOfAim(aim.minZ, aim.maxZ);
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
export function centerOfAim(min: number, max: number): number {
  if (!Number.isFinite(min)) return Number.isFinite(max) ? max : 0;
  return Number.isFinite(max) ? middleOf(min, max) : min;
}

function emptyList(): IdList {
  sharedList.length = 0;
  return sharedList;
}
