// What the map draws of a box: everything in view, or a query's hits. Nothing here writes to the world.

import type { Cursor, Table } from '../index.js';
import { Bounds } from './bounds.js';
import type { Density } from './density.js';
import { copyOf, encodeItems, extentOf, Largest, MAX_BODIES, type TableBox } from './items.js';
import type { Box, Frame, Probe } from './page/protocol.js';
import { type ClusterSummary, Sweep } from './sweep.js';

const MAX_CLUSTERS = 3000;
/** Past this many entities a picture is made from the clusters' boxes, and most cold pages stay on disk. */
const MAX_COUNTED_BODIES = 1_500_000;
/** A density picture also shows bodies that are wider than this many bins, up to this many of them. */
const LARGE_BINS = 3;
const MAX_LARGE_BODIES = 2000;
const EVERYWHERE: Box = { minX: -Infinity, minY: -Infinity, maxX: Infinity, maxY: Infinity };

interface Survey {
  readonly clusterCount: number;
  readonly candidateCount: number;
  readonly clusters: string | undefined;
}

type Bodies = Pick<Frame, 'count' | 'bodies' | 'ghosts' | 'density'>;
type IsGhost = (id: number) => boolean;

async function survey(sweep: Sweep, tables: Table[], visit: (cluster: ClusterSummary) => void): Promise<Survey> {
  const list: TableBox[] = [];
  let clusterCount = 0;
  let candidateCount = 0;
  await sweep.clusters((cluster) => {
    if (++clusterCount <= MAX_CLUSTERS) list.push(cluster);
    candidateCount += cluster.count;
    visit(cluster);
  });
  const clusters = clusterCount <= MAX_CLUSTERS ? encodeItems(list, tables) : undefined;
  return { clusterCount, candidateCount, clusters };
}

function keepLargest(density: Density): Largest {
  return new Largest(MAX_LARGE_BODIES, density.binSize * LARGE_BINS);
}

/** Reads every body in the box. It lists them all if they are few, and otherwise counts them into `density`. */
async function readBodies(sweep: Sweep, tables: Table[], density: Density, isGhost?: IsGhost): Promise<Bodies> {
  const own: TableBox[] = [];
  const ghosts: TableBox[] = [];
  const large = keepLargest(density);
  let count = 0;
  await sweep.bodies((hit) => {
    if (++count <= MAX_BODIES) (isGhost?.(hit.id) ? ghosts : own).push(copyOf(hit));
    density.add(hit.x, hit.y, tables.indexOf(hit.table));
    large.offer(hit);
  });
  if (count <= MAX_BODIES) return { count, bodies: encodeItems(own, tables), ghosts: encodeItems(ghosts, tables) };
  return { count, bodies: encodeItems(large.trim(), tables), density: density.toJson() };
}

/** Reads only the clusters that are wider than `openAbove`. A large body can only be in a large cluster. */
async function estimateBodies(sweep: Sweep, tables: Table[], density: Density, openAbove: number): Promise<Bodies> {
  const large = keepLargest(density);
  let count = 0;
  await sweep.clusters((cluster) => {
    count += cluster.count;
    density.scatter(cluster, tables.indexOf(cluster.table), cluster.count);
    if (extentOf(cluster) > openAbove) for (const body of sweep.read(cluster)) large.offer(body);
  });
  return { count, bodies: encodeItems(large.trim(), tables), density: density.toJson() };
}

/** The box around every entity that the cursor admits. */
export async function boundsOf(cursor: Cursor, signal: AbortSignal): Promise<Box | null> {
  const bounds = new Bounds();
  await new Sweep(cursor, EVERYWHERE, signal).clusters((cluster) => bounds.include(cluster));
  return bounds.box;
}

export async function frameOf(sweep: Sweep, tables: Table[], density: Density, isGhost: IsGhost): Promise<Frame> {
  const largeClusters = keepLargest(density);
  const { candidateCount, clusters } = await survey(sweep, tables, (cluster) => largeClusters.offer(cluster));
  const isEstimate = candidateCount > MAX_COUNTED_BODIES;
  const bodies = isEstimate
    ? await estimateBodies(sweep, tables, density, largeClusters.threshold)
    : await readBodies(sweep, tables, density, isGhost);
  return { ...bodies, isEstimate, clusters, workMs: sweep.workMs };
}

export async function probeOf(sweep: Sweep, tables: Table[], density: Density): Promise<Probe> {
  const candidates: TableBox[] = [];
  const found = await survey(sweep, tables, (cluster) => {
    if (candidates.length <= MAX_BODIES) candidates.push(...sweep.read(cluster));
  });
  const { count, ...hits } = await readBodies(sweep, tables, density);
  return {
    ...found,
    ...hits,
    hitCount: count,
    candidates: candidates.length <= MAX_BODIES ? encodeItems(candidates, tables) : undefined,
    workMs: sweep.workMs,
  };
}
