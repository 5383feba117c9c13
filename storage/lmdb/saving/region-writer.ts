// Turns the copy of a region into its records, and records each arrival's region in the id index. It reads no page of
// the arena, so the game may have gone on since the copy was made.

import { Limit, Run } from '../../layout/clusters.js';
import { listLanes, rankOf } from '../../layout/lanes.js';
import type { PendingWrites } from '../file/pending-writes.js';
import { type IdChanges, NOWHERE } from '../format/id-changes.js';
import { type Journal, NOT_IN_BASE, Patch } from '../format/journal.js';
import { ID_BYTES } from '../format/layouts.js';
import type { Region } from '../format/region.js';
import { Entry } from '../format/summary.js';
import { Copied, type RegionCopy } from './region-copy.js';

const lanes = new Int32Array(Limit.lanes);
const arrivedIds = new Float64Array(Limit.lanes);

/** What a checkpoint has copied of a region. */
export interface RegionSave {
  readonly region: Region;
  readonly copy: RegionCopy;
  /** For a journal, the clusters that were destroyed since the last checkpoint. Undefined for a fold. */
  readonly destroyed: Iterable<number> | undefined;
}

/** A step at a time. It cannot fail. */
export function* writeRegion(
  { region, copy, destroyed }: RegionSave,
  ids: IdChanges,
  pending: PendingWrites,
): Generator<void> {
  const place = region.isOversized ? NOWHERE : ids.addPlace(region.space, region.x, region.y);
  for (let index = 0; index * Copied.words < copy.clusters.length; yield) index = noteArrivals(copy, index, ids, place);
  yield* destroyed === undefined ? writeBase(region, copy, pending) : writeJournal(region, copy, destroyed, pending);
}

/**
 * An entity can have changed region only by arriving in a lane. This notes those of the clusters from `first` on that
 * share its part, and returns the index of the next.
 */
function noteArrivals({ clusters, summary, parts }: RegionCopy, first: number, ids: IdChanges, place: number): number {
  const part = summary.readInt32LE(first * Entry.bytes + Entry.part);
  const { buffer, byteOffset, length } = parts[part];
  const doubles = new Float64Array(buffer, byteOffset, Math.floor(length / ID_BYTES));
  let index = first;
  for (let at = first * Copied.words; at < clusters.length; at += Copied.words, index++) {
    if (summary.readInt32LE(index * Entry.bytes + Entry.part) !== part) break;
    const [low, high] = [clusters[at + Run.low], clusters[at + Run.high]];
    const start = summary.readInt32LE(index * Entry.bytes + Entry.offset) / ID_BYTES;
    const count = listLanes(clusters[at + Copied.arrivedLow], clusters[at + Copied.arrivedHigh], lanes);
    for (let n = 0; n < count; n++) arrivedIds[n] = doubles[start + rankOf(low, high, lanes[n])];
    ids.noteAll(arrivedIds, count, place);
  }
  return index;
}

/** For a copy of all of the region. */
function* writeBase(region: Region, copy: RegionCopy, pending: PendingWrites): Generator<void> {
  const { summary, parts, clusters } = copy;
  const base = new Array<number>(clusters.length / Copied.words);
  for (let index = 0; index < base.length; index++) base[index] = clusters[index * Copied.words + Run.cluster];
  region.base = base;
  if (parts.length > 0) pending.putCopy(region.summaryKey, summary);
  for (let part = 0; part < parts.length; part++) yield pending.putCopy(region.partKey(part), parts[part]);
}

/** For a copy of the lanes that differ from the base, in the clusters that were written since the last checkpoint. */
function* writeJournal(
  region: Region,
  copy: RegionCopy,
  destroyed: Iterable<number>,
  pending: PendingWrites,
): Generator<void> {
  const { summary, clusters } = copy;
  const [base, journal] = [region.base as number[], region.journal as Journal];
  const { patches, removals } = journal;
  for (const cluster of destroyed) {
    const position = base.indexOf(cluster);
    patches.delete(cluster);
    if (position === NOT_IN_BASE) continue;
    base[position] = 0;
    removals.push(new Patch(position));
  }
  for (const { bytes } of patches.values()) journal.repeatedBytes += bytes.length;
  for (let at = 0, entry = 0; at < clusters.length; at += Copied.words, entry += Entry.bytes) {
    const cluster = clusters[at + Run.cluster];
    const earlier = patches.get(cluster);
    const rows = copy.parts[summary.readInt32LE(entry + Entry.part)].subarray(
      summary.readInt32LE(entry + Entry.offset),
      clusters[at + Copied.end],
    );
    const patch = earlier ?? new Patch(base.indexOf(cluster));
    journal.repeatedBytes -= earlier?.bytes.length ?? 0;
    patch.set(clusters[at + Run.low], clusters[at + Run.high], summary.subarray(entry, entry + Entry.bytes), rows);
    patches.set(cluster, patch);
    yield;
  }
  pending.put(region.journalKey, journal.encode());
}
