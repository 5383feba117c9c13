// Turns the copy of a region into its records, and records each arrival's region in the id index. It reads no page of
// the arena, so the game may have gone on since the copy was made.

import type { Buffer } from 'node:buffer';
import { Limit, Run } from '../../layout/clusters.js';
import { hasLane, listLanes } from '../../layout/lanes.js';
import type { PendingWrites } from '../file/pending-writes.js';
import { type IdChanges, NOWHERE } from '../format/id-changes.js';
import { encodePatch, type Journal, NOT_IN_BASE } from '../format/journal.js';
import { ID_BYTES } from '../format/layouts.js';
import type { Region } from '../format/region.js';
import { Entry } from '../format/summary.js';
import { Copied, type RegionCopy } from './region-copy.js';

const lanes = new Int32Array(Limit.lanes);
const arrivedIds = new Float64Array(Limit.lanes);

function partOf({ summary, parts }: RegionCopy, entry: number): Buffer {
  return parts[summary.readInt32LE(entry + Entry.part)];
}

/** An entity can have changed region only by arriving in a lane. */
export function* noteArrivals(region: Region, copy: RegionCopy, ids: IdChanges): Generator<void> {
  const { clusters, summary } = copy;
  const place = region.isOversized ? NOWHERE : ids.addPlace(region.space, region.x, region.y);
  for (let at = 0, entry = 0; at < clusters.length; at += Copied.words, entry += Entry.bytes) {
    const offset = summary.readInt32LE(entry + Entry.offset);
    if (offset === 0) yield;
    const [low, high] = [clusters[at + Copied.arrivedLow], clusters[at + Copied.arrivedHigh]];
    if ((low | high) === 0) continue;
    const part = partOf(copy, entry);
    const rowCount = listLanes(clusters[at + Run.low], clusters[at + Run.high], lanes);
    let count = 0;
    for (let row = 0; row < rowCount; row++)
      if (hasLane(low, high, lanes[row])) arrivedIds[count++] = part.readDoubleLE(offset + row * ID_BYTES);
    ids.noteAll(arrivedIds, count, place);
  }
}

/** For a copy of all of the region. */
export function* writeBase(region: Region, copy: RegionCopy, pending: PendingWrites): Generator<void> {
  const { summary, parts, clusters } = copy;
  region.base = clusters.filter((_, at) => at % Copied.words === Run.cluster);
  if (parts.length > 0) pending.putCopy(region.summaryKey, summary);
  for (let part = 0; part < parts.length; part++) yield pending.putCopy(region.partKey(part), parts[part]);
}

/** For a copy of the lanes that differ from the base, in the clusters that were written since the last checkpoint. */
export function* writeJournal(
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
    removals.push(encodePatch(position, 0, 0));
  }
  for (const { bytes } of patches.values()) journal.repeatedBytes += bytes.length;
  for (let at = 0, entry = 0; at < clusters.length; at += Copied.words, entry += Entry.bytes) {
    const cluster = clusters[at + Run.cluster];
    const earlier = patches.get(cluster);
    const rows = partOf(copy, entry).subarray(summary.readInt32LE(entry + Entry.offset), clusters[at + Copied.end]);
    const position = earlier?.position ?? base.indexOf(cluster);
    const entryBytes = summary.subarray(entry, entry + Entry.bytes);
    patches.set(cluster, encodePatch(position, clusters[at + Run.low], clusters[at + Run.high], entryBytes, rows));
    journal.repeatedBytes -= earlier?.bytes.length ?? 0;
    yield;
  }
  pending.put(region.journalKey, journal.encode());
}
