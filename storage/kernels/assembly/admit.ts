// From index blocks to the clusters that an aim admits, and their matching lanes. Each stage is a pass of its own over
// all the clusters, so that their cache misses overlap.

import { Admitted, AimFlag, Block, BlockColumn, Cluster, Limit, Recent, RunFlag, Scratch, Shape } from '../../layout';
import { containedInXY, scanBlock, squaredRadii } from './block-scan';
import { countPair, matchLanes, tally } from './match';
import { admittedAt, blockColumn, get, occupancy, pointer, put, scratch } from './memory';
import { LINE_BYTES, touchFilter } from './prefetch';

/** The processor overlaps the cache misses of so few by itself. */
const FEW_CLUSTERS: i32 = 2;
const RECORD_BYTES: usize = Admitted.words * 4;

function touchPending(count: i32): void {
  let touched = 0;
  let index = 0;
  do {
    const block = pointer(get<i32>(scratch, Scratch.pendingBlocks + index));
    touched += load<u8>(block) + load<u8>(block + LINE_BYTES);
  } while (++index < count);
  put<i32>(scratch, Scratch.touched, touched);
}

/** Returns where the list of admitted clusters ends. */
function listClusters(aimFlags: i32): usize {
  const radii = squaredRadii();
  const full = admittedAt(Admitted.capacity - Limit.indexFanOut);
  let pending = get<i32>(scratch, Scratch.pendingBlockCount);
  let record = admittedAt(0);
  if (pending > 1) touchPending(pending);
  do {
    const block = pointer(get<i32>(scratch, Scratch.pendingBlocks + --pending));
    const found = scanBlock(block, aimFlags, radii);
    const children = blockColumn(block, BlockColumn.child);
    if (get<i32>(block, Block.height) > 0) {
      for (let rest = <u32>found; rest; rest &= rest - 1) {
        put<i32>(scratch, Scratch.pendingBlocks + pending++, get<i32>(children, ctz(rest)));
      }
      continue;
    }
    for (let rest = <u32>found; rest; rest &= rest - 1, record += RECORD_BYTES) {
      const entry = ctz(rest);
      const cluster = get<i32>(children, entry);
      const ignoresZ = aimFlags & AimFlag.is3D && !(get<i32>(pointer(cluster), Cluster.flags) & Shape.is3D);
      put<i32>(record, Admitted.cluster, cluster);
      put<u32>(record, Admitted.flags, ((ignoresZ ? containedInXY : <u32>(found >> 32)) >> entry) & 1);
    }
  } while (pending > 0 && record <= full);
  put<i32>(scratch, Scratch.pendingBlockCount, pending);
  return record;
}

function clusterIn(record: usize): usize {
  return pointer(get<i32>(record, Admitted.cluster));
}

function lastWritten(cluster: usize): i32 {
  const arrived = max(
    get<i32>(cluster, Cluster.arrivals + Recent.latestAt),
    get<i32>(cluster, Cluster.arrivals + Recent.olderAt),
  );
  const changed = max(
    get<i32>(cluster, Cluster.changes + Recent.latestAt),
    get<i32>(cluster, Cluster.changes + Recent.olderAt),
  );
  return max(arrived, changed);
}

function readHeaders(end: usize, aimFlags: i32): void {
  let record = admittedAt(0);
  do {
    if (aimFlags & AimFlag.skipsUnwritten) {
      const isUnwritten = lastWritten(clusterIn(record)) <= get<i32>(scratch, Scratch.writtenSince);
      put<i32>(record, Admitted.flags, get<i32>(record, Admitted.flags) | (<i32>isUnwritten * RunFlag.untested));
    } else if (aimFlags & AimFlag.polls)
      put<i32>(scratch, Scratch.touched, get<i32>(clusterIn(record), Cluster.changes));
    put<u64>(record, Admitted.lanesLow, occupancy(clusterIn(record)));
    record += RECORD_BYTES;
  } while (record < end);
}

function touchFilters(end: usize): void {
  let touched = 0;
  let record = admittedAt(0);
  do {
    if (!get<i32>(record, Admitted.flags)) touched += touchFilter(clusterIn(record));
    record += RECORD_BYTES;
  } while (record < end);
  put<i32>(scratch, Scratch.touched, touched);
}

function testClusters(end: usize, aimFlags: i32): void {
  let counts = i16x8.splat(0);
  let record = admittedAt(0);
  do {
    const flags = get<i32>(record, Admitted.flags);
    if (!(flags & RunFlag.untested)) {
      const lanes = occupancy(clusterIn(record));
      const hits = matchLanes(clusterIn(record), lanes, flags === RunFlag.contained, aimFlags);
      put<u64>(record, Admitted.lanesLow, hits);
      counts = i16x8.add(counts, countPair(lanes, hits));
    }
    record += RECORD_BYTES;
  } while (record < end);
  put<i32>(scratch, Scratch.admittedHits, tally(counts));
}

/**
 * Scans the pending blocks, of which there is at least one, and those below them, until none is left or the list of
 * admitted clusters is full, and returns that list's length. With `testLanes` it also runs the narrowphase on them.
 */
export function admit(testLanes: bool): i32 {
  const aimFlags = get<i32>(scratch, Scratch.aimFlags);
  const end = listClusters(aimFlags);
  const count = <i32>((end - admittedAt(0)) / RECORD_BYTES);
  if (count === 0) return 0;
  if (!testLanes || count > FEW_CLUSTERS || aimFlags & AimFlag.polls) readHeaders(end, aimFlags);
  if (!testLanes) return count;
  if (count > FEW_CLUSTERS) touchFilters(end);
  testClusters(end, aimFlags);
  return count;
}
