import { BatchEntry } from '../../layout/batch.js';
import { locationOf } from '../../layout/lanes.js';
import type { Store } from '../../store.js';
import { type Batch, laneOfRow } from './batch.js';

/** The location of the entity in each row of a batch, or in each that `isWanted`. */
export function locationsOfRows(
  { arena: { i32 } }: Store,
  batch: Batch,
  isWanted?: (row: number) => boolean,
): number[] {
  const locations: number[] = [];
  for (let index = 0; index < batch.entryCount; index++) {
    const entry = batch.entry(index);
    for (let row = 0; row < i32[entry + BatchEntry.count]; row++) {
      if (isWanted?.(i32[entry + BatchEntry.firstRow] + row) === false) continue;
      const lane = laneOfRow(i32[entry + BatchEntry.lanesLow], i32[entry + BatchEntry.lanesHigh], row);
      locations.push(locationOf(i32[entry + BatchEntry.cluster], lane));
    }
  }
  return locations;
}
