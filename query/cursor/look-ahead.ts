// `moveNext` copies ids ahead of the walk, so that a step is an index and a comparison. The walk falls behind
// meanwhile, and catches up only when a lane is asked for, or at the next drain or write.

import { countLanes, nextLane } from '../../storage/layout/lanes.js';
import { doubleColumn } from '../../storage/entities/page.js';
import { Lane, Limit, Run, RunFlag } from '../../storage/layout/clusters.js';
import { copyLanes } from '../results/id-list.js';
import type { Walk } from './walk.js';

const RUNS_AHEAD = 16;

/**
 * Copies the ids of the open lanes, of which there is at least one, and of the runs after them that need no second
 * look. Returns how many. After a write it copies just one, as another write is likely to follow.
 */
export function copyAhead(walk: Walk, ids: Float64Array): number {
  const { cluster, low, high, runs, nextRun } = walk;
  if (nextRun === runs.length || !walk.isPlain) {
    const { i32, f64 } = walk.store.arena;
    const idsAt = doubleColumn(i32, cluster, Lane.id);
    if (walk.isFresh) return copyLanes(f64, idsAt, low, high, ids, 0);
    ids[0] = f64[idsAt + nextLane(low, high, 0)];
    return 1;
  }
  const { copier } = walk.scan;
  const { words } = runs;
  const end = Math.min(runs.length, nextRun + (RUNS_AHEAD - 1) * Run.words);
  let count = 1;
  copier.queue(0, cluster, low, high);
  for (let at = nextRun; at < end && !(words[at + Run.cluster] & RunFlag.untested); at += Run.words) {
    copier.queue(count++, words[at + Run.cluster], words[at + Run.low], words[at + Run.high]);
  }
  copier.copyQueued(count, ids, 0);
  return copier.end;
}

/** Takes this many of the lanes that were copied ahead, and returns the last. Its cluster is left open. */
export function takeCopied(walk: Walk, count: number): number {
  let rest = count;
  while (rest > 1 || (walk.low | walk.high) === 0) {
    const { low, high } = walk;
    const open = countLanes(low, high);
    if (open > rest) break;
    if (open === rest) {
      walk.low = walk.high = 0;
      return high !== 0 ? Limit.lanes - 1 - Math.clz32(high) : 31 - Math.clz32(low);
    }
    rest -= open;
    walk.openQueued();
  }
  let lane = 0;
  for (; rest > 0; rest--) {
    lane = nextLane(walk.low, walk.high, 0);
    walk.dropFirstLane();
  }
  return lane;
}
