// Copies the ids and values of many clusters' lanes to an array, through the kernels and the scratch area.

import { Limit, ScanRow } from '../../storage/layout/clusters.js';
import { Scratch } from '../../storage/layout/scratch.js';
import type { Arena } from '../../storage/memory/arena.js';
import { deliver } from '../../storage/memory/deliver.js';

/**
 * Copies the ids of the scratch area's rows, from the `first` up to `count`, for as long as whole rows fit in the
 * target. Returns where the ids end, and leaves the first row that did not fit in `Scratch.copiedUpTo`.
 */
export function copyScanRows(arena: Arena, first: number, count: number, target: Float64Array, start: number): number {
  const { kernels, scratchI32 } = arena;
  let end = start;
  for (let next = first, isRoomy = true; isRoomy && next < count; next = scratchI32[Scratch.copiedUpTo]) {
    isRoomy = target.length - end > Limit.scratchIds;
    const copied = kernels.copyIds(
      next,
      count,
      ScanRow.visible,
      Scratch.ids,
      isRoomy ? Limit.scratchIds : target.length - end,
    );
    deliver(arena, copied, target, end);
    end += copied;
  }
  return end;
}

/**
 * Copies the lanes of records that are `stride` words long, start with a cluster and have a set of lanes at
 * `lanesOffset`. The target must have room. Returns where the ids end. The last of them stay in the scratch area's rows.
 */
export function copyRecords(
  arena: Arena,
  records: Int32Array,
  length: number,
  stride: number,
  lanesOffset: number,
  target: Float64Array,
  start: number,
): number {
  const { scanRows } = arena;
  let end = start;
  for (let record = 0; record < length; ) {
    let count = 0;
    for (; record < length && count < Limit.scratchRuns; record += stride) {
      const row = count++ * ScanRow.words;
      scanRows[row + ScanRow.cluster] = records[record];
      scanRows[row + ScanRow.visible] = records[record + lanesOffset];
      scanRows[row + ScanRow.visible + 1] = records[record + lanesOffset + 1];
    }
    end = copyScanRows(arena, 0, count, target, end);
  }
  return end;
}
