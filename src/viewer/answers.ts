// Computes the answers to the page's requests. Nothing here writes to the world.

import type { Cursor, FieldValue, Table, World } from '../index.js';
import { Bounds } from './bounds.js';
import { Density, toBase64 } from './density.js';
import type { Box, EntityDetails, Frame, Probe } from './page/protocol.js';
import { type ClusterSummary, Sweep } from './sweep.js';

/** The longest lists that a page draws smoothly. */
const MAX_BODIES = 12_000;
const MAX_CLUSTERS = 3000;
/** Past this many entities a picture is made from the clusters' boxes alone, and cold pages stay on disk. */
const MAX_COUNTED_BODIES = 1_500_000;
const MAX_SHOWN_LENGTH = 2000;
/** A click picks, among the nearest `MAX_PICKED` entities, the lowest size plus `MISS_WEIGHT` times distance. */
const MAX_PICKED = 64;
const MISS_WEIGHT = 4;
const EVERYWHERE: Box = { minX: -Infinity, minY: -Infinity, maxX: Infinity, maxY: Infinity };

/** Boxes with their tables, laid out as `Item` says. */
class ItemList {
  private readonly numbers: number[] = [];

  constructor(private readonly tables: readonly Table[]) {}

  add(table: Table, { minX, minY, maxX, maxY }: Box): void {
    this.numbers.push(this.tables.indexOf(table), minX, minY, maxX, maxY);
  }

  encode(): string {
    return toBase64(new Float64Array(this.numbers));
  }
}

interface Survey {
  readonly clusterCount: number;
  readonly candidateCount: number;
  readonly clusters: string | undefined;
}

async function survey(sweep: Sweep, tables: Table[]): Promise<Survey> {
  const list = new ItemList(tables);
  let clusterCount = 0;
  let candidateCount = 0;
  await sweep.clusters((cluster: ClusterSummary) => {
    if (++clusterCount <= MAX_CLUSTERS) list.add(cluster.table, cluster);
    candidateCount += cluster.count;
  });
  return { clusterCount, candidateCount, clusters: clusterCount <= MAX_CLUSTERS ? list.encode() : undefined };
}

async function listBodies(sweep: Sweep, tables: Table[], isWanted: boolean): Promise<{ count: number; list?: string }> {
  const list = isWanted ? new ItemList(tables) : undefined;
  let count = 0;
  await sweep.bodies((hit) => {
    count++;
    list?.add(hit.table, hit);
  });
  return { count, list: list?.encode() };
}

/** The box around every entity that the cursor admits. */
export async function boundsOf(cursor: Cursor, signal: AbortSignal): Promise<Box | null> {
  const bounds = new Bounds();
  await new Sweep(cursor, EVERYWHERE, signal).clusters((cluster) => bounds.include(cluster));
  return bounds.box;
}

export async function frameOf(sweep: Sweep, tables: Table[], width: number, height: number): Promise<Frame> {
  const { candidateCount, clusters } = await survey(sweep, tables);
  if (candidateCount <= MAX_BODIES) {
    const { count, list } = await listBodies(sweep, tables, true);
    return { count, isEstimate: false, clusters, bodies: list };
  }
  const density = new Density(sweep.box, width, height);
  const isEstimate = candidateCount > MAX_COUNTED_BODIES;
  let count = isEstimate ? candidateCount : 0;
  if (isEstimate)
    await sweep.clusters((cluster) => density.scatter(cluster, tables.indexOf(cluster.table), cluster.count));
  else {
    await sweep.bodies((hit) => {
      count++;
      density.add(hit.x, hit.y, tables.indexOf(hit.table));
    });
  }
  return { count, isEstimate, clusters, density: density.toJson() };
}

/** The box around a body whose geometry columns `at` reads. */
function boxOf(table: Table, at: (column: string) => number, origin = { x: 0, y: 0 }): Box {
  const { x, y } = origin;
  if (table.schema.shape.startsWith('box')) {
    return { minX: x + at('minX'), minY: y + at('minY'), maxX: x + at('maxX'), maxY: y + at('maxY') };
  }
  const [centreX, centreY, radius] = [x + at('x'), y + at('y'), at('radius')];
  return { minX: centreX - radius, minY: centreY - radius, maxX: centreX + radius, maxY: centreY + radius };
}

function listCandidates(cursor: Cursor, tables: Table[]): string {
  const list = new ItemList(tables);
  while (cursor.moveNextClusterUnopened()) {
    const { table, columns, origin, occupancy } = cursor.openCluster(cursor.cluster.id);
    for (const [slot, bit] of [...occupancy.toString(2)].reverse().entries()) {
      if (bit === '1')
        list.add(
          table,
          boxOf(table, (column) => columns[column].values[slot], origin),
        );
    }
  }
  return list.encode();
}

export async function probeOf(sweep: Sweep, tables: Table[]): Promise<Probe> {
  const found = await survey(sweep, tables);
  const isSmall = found.candidateCount <= MAX_BODIES;
  const { count, list } = await listBodies(sweep, tables, isSmall);
  return {
    ...found,
    hitCount: count,
    hits: list,
    candidates: isSmall ? listCandidates(sweep.aim(), tables) : undefined,
  };
}

function showValue(value: FieldValue): string {
  const text =
    value instanceof Uint8Array ? Buffer.from(value.subarray(0, MAX_SHOWN_LENGTH)).toString('hex') : `${value}`;
  return text.length > MAX_SHOWN_LENGTH ? `${text.slice(0, MAX_SHOWN_LENGTH)}…` : text;
}

/** The entity under a click. Of several, the smallest: a tree rather than the zone that it stands in. */
export function pick(cursor: Cursor, x: number, y: number, reach: number): number | undefined {
  let best: { id: number; size: number } | undefined;
  for (cursor.nearest(x, y, MAX_PICKED, reach); cursor.moveNext(); ) {
    const { id, minX, minY, maxX, maxY, distance } = cursor.current;
    const size = maxX - minX + (maxY - minY) + MISS_WEIGHT * distance;
    if (best === undefined || size < best.size) best = { id, size };
  }
  return best?.id;
}

export function detailsOf(world: World, id: number): EntityDetails | null {
  const table = world.tableOf(id);
  const entity = table?.get(id);
  if (table === undefined || entity === undefined) return null;
  const box = boxOf(table, (column) => Number(entity[column]));
  return {
    id,
    table: table.name,
    box,
    values: Object.entries(entity).map(([name, value]) => [name, showValue(value)]),
  };
}
