// Reads any amount of a live world without blocking the game. A cursor does not outlive a tick, so a box is cut into
// pieces, each small enough to read in one go, and the event loop runs between them. A cluster or a body belongs to the
// one piece that holds the point of the box nearest to its centre, so in a world that stands still each is visited
// exactly once.

import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ClusterView, Cursor, Table } from '../index.js';
import { boxOf, type TableBox } from './items.js';
import type { Box } from './page/protocol.js';

const CLUSTERS_PER_PIECE = 256;
const SLICE_MS = 2;
/** A slice that took longer was probably interrupted, as by a debugger, so the rest does not count as work. */
const MAX_SLICE_MS = 100;

export interface ClusterSummary extends TableBox {
  readonly id: number;
  readonly count: number;
}

const centreX = ({ minX, maxX }: Box): number => (minX + maxX) / 2;
const centreY = ({ minY, maxY }: Box): number => (minY + maxY) / 2;

/** The halves of a piece, cut through the middle of these clusters; or nothing if they all share one centre. */
function halve(piece: Box, clusters: readonly Box[], whole: Box): Box[] | undefined {
  const along = (centre: (box: Box) => number, min: number, max: number): { spread: number; cut: number } => {
    const sorted = Float64Array.from(clusters, (cluster) => Math.min(Math.max(centre(cluster), min), max)).sort();
    const cut = sorted.subarray(sorted.length >> 1).find((value) => value > sorted[0] && value < max);
    return cut === undefined ? { spread: 0, cut: min } : { spread: sorted[sorted.length - 1] - sorted[0], cut };
  };
  const x = along(centreX, whole.minX, whole.maxX);
  const y = along(centreY, whole.minY, whole.maxY);
  if (x.spread === 0 && y.spread === 0) return undefined;
  const [low, high] = x.spread > y.spread ? [{ maxX: x.cut }, { minX: x.cut }] : [{ maxY: y.cut }, { minY: y.cut }];
  return [low, high].map((edge) => ({ ...piece, ...edge }));
}

export class Sweep {
  private pieces: Box[] = [];
  private sliceStart = performance.now();
  private earlierSlicesMs = 0;

  constructor(
    private readonly cursor: Cursor,
    readonly box: Box,
    private readonly signal: AbortSignal,
  ) {}

  /** How long it has kept the program busy. */
  get workMs(): number {
    return this.earlierSlicesMs + Math.min(performance.now() - this.sliceStart, MAX_SLICE_MS);
  }

  /** Visits the clusters that a query of the box opens, and reads none of their entities. */
  async clusters(visit: (cluster: ClusterSummary) => void): Promise<void> {
    const pending = [this.box];
    this.pieces = [];
    for (let piece = pending.pop(); piece !== undefined; piece = pending.pop()) {
      const found: ClusterSummary[] = [];
      const halves = this.collect(piece, found);
      if (halves !== undefined) pending.push(...halves);
      else {
        this.pieces.push(piece);
        found.forEach(visit);
      }
      await this.pause();
    }
  }

  /** Visits the bodies in the box. `clusters` must have run, since it cuts the pieces. */
  async bodies(visit: (hit: Cursor['current']) => void): Promise<void> {
    const { cursor } = this;
    for (const piece of this.pieces) {
      this.aim(piece);
      while (cursor.moveNext()) if (this.owns(piece, cursor.current.x, cursor.current.y)) visit(cursor.current);
      await this.pause();
    }
  }

  /** Every body of a cluster, also those outside the box. Call it while `clusters` visits that cluster. */
  read({ id, table }: ClusterSummary): TableBox[] {
    const { columns, origin, occupancy } = this.cursor.openCluster(id);
    const bodyAt = (slot: number): Box => boxOf(table, (column) => columns[column].values[slot], origin);
    return [...occupancy.toString(2)].reverse().flatMap((bit, slot) => (bit === '1' ? { table, ...bodyAt(slot) } : []));
  }

  private aim({ minX, minY, maxX, maxY }: Box): Cursor {
    return this.cursor.box(minX, minY, maxX, maxY);
  }

  /** Lets the program run, if it has waited long enough. */
  private async pause(): Promise<void> {
    if (performance.now() < this.sliceStart + SLICE_MS) return;
    this.earlierSlicesMs = this.workMs;
    await nextTurn();
    this.signal.throwIfAborted();
    this.sliceStart = performance.now();
  }

  /** Fills `found`, unless the piece has too many clusters; then it returns the halves to read instead. */
  private collect(piece: Box, found: ClusterSummary[]): Box[] | undefined {
    const cursor = this.aim(piece);
    let limit = CLUSTERS_PER_PIECE;
    while (cursor.moveNextClusterUnopened()) {
      const cluster: ClusterView<Table> = cursor.cluster;
      if (!this.owns(piece, centreX(cluster), centreY(cluster))) continue;
      const { id, table, count, minX, minY, maxX, maxY } = cluster;
      if (found.push({ id, table, count, minX, minY, maxX, maxY }) < limit) continue;
      const halves = halve(piece, found, this.box);
      if (halves !== undefined) return halves;
      limit *= 2;
    }
    return undefined;
  }

  /** The outer edges of the box own everything beyond them. */
  private owns(piece: Box, x: number, y: number): boolean {
    const { box } = this;
    return (
      (x >= piece.minX || piece.minX === box.minX) &&
      (x < piece.maxX || piece.maxX === box.maxX) &&
      (y >= piece.minY || piece.minY === box.minY) &&
      (y < piece.maxY || piece.maxY === box.maxY)
    );
  }
}
