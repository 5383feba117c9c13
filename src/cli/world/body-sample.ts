// A reservoir sample of bodies, from which a cell size is suggested.

import { randomLcg } from 'd3-random';

const SAMPLE_SIZE = 1 << 15;
/** A few full clusters. Fewer leave pages part empty, and many more make each cell's index slow to search. */
const IDEAL_BODIES_PER_CELL = 512;
/** Bodies that extend further than half a cell go in a separate index, and should be rare. */
const SHARE_THAT_FITS = 0.95;
const MAX_CELLS_FROM_ORIGIN = 2 ** 30;

export class BodySample {
  count = 0;
  private readonly x: number[] = [];
  private readonly y: number[] = [];
  private readonly widths: number[] = [];
  private readonly random = randomLcg(1);
  private furthest = 0;
  private firstY = 0;

  add(x: number, y: number, width: number): void {
    if (this.count === 0) this.firstY = y;
    this.furthest = Math.max(this.furthest, Math.abs(x), Math.abs(y));
    const slot = this.count < SAMPLE_SIZE ? this.count : Math.floor(this.random() * (this.count + 1));
    this.count++;
    if (slot >= SAMPLE_SIZE) return;
    this.x[slot] = x;
    this.y[slot] = y;
    this.widths[slot] = width;
  }

  /**
   * A number that orders cells row by row. Cells that are millions of rows out may share one, so rows count from the
   * first body rather than from the origin.
   */
  cellKey(x: number, y: number, cellSize: number): number {
    return (Math.floor(y / cellSize) - Math.floor(this.firstY / cellSize)) * 2 ** 32 + Math.floor(x / cellSize);
  }

  /** The cell of each body in the sample, ascending. */
  cellKeys(cellSize: number): Float64Array {
    return new Float64Array(this.x).map((x, at) => this.cellKey(x, this.y[at], cellSize)).sort();
  }

  /** How many bodies the cell of a typical body holds. */
  bodiesPerCell(cellSize: number): number {
    const keys = this.cellKeys(cellSize);
    const neighbourCounts: number[] = [];
    for (let start = 0, end = 1; start < keys.length; end++) {
      if (keys[end] !== keys[start])
        for (const size = end - start; start < end; start++) neighbourCounts.push(size - 1);
    }
    const median = new Float64Array(neighbourCounts).sort()[neighbourCounts.length >> 1] ?? 0;
    return 1 + (median * (this.count - 1)) / Math.max(keys.length - 1, 1);
  }

  /**
   * The largest power of two whose cells are not crowded, but no smaller than most bodies. With few bodies it keeps the
   * present size.
   */
  suggestCellSize(present: number): number {
    if (this.count <= IDEAL_BODIES_PER_CELL || this.furthest === 0) return present;
    const width = new Float64Array(this.widths).sort()[Math.floor(this.widths.length * SHARE_THAT_FITS)];
    const least = Math.max(width, this.furthest / MAX_CELLS_FROM_ORIGIN);
    // Bodies at one position share a cell of any size, so they must not drive the size down.
    const goal = Math.max(IDEAL_BODIES_PER_CELL, 2 * this.bodiesPerCell(least));
    let cellSize = 2 ** Math.ceil(Math.log2(Math.max(this.furthest, least)));
    while (cellSize / 2 >= least && this.bodiesPerCell(cellSize) > goal) cellSize /= 2;
    return cellSize;
  }
}
