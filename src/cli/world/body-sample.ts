// A fixed number of bodies drawn evenly from any number, and what they say about the size of cells.

import { randomLcg } from 'd3-random';

const SAMPLE_SIZE = 1 << 15;
/** A few full clusters. Fewer leave pages part empty, and many more make each cell's index slow to search. */
const IDEAL_CROWD = 512;
/** Bodies that reach further than half a cell are filed apart, which should be rare. */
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
  crowd(cellSize: number): number {
    const keys = this.cellKeys(cellSize);
    const mates: number[] = [];
    for (let start = 0, end = 1; start < keys.length; end++) {
      if (keys[end] !== keys[start]) for (const size = end - start; start < end; start++) mates.push(size - 1);
    }
    const median = new Float64Array(mates).sort()[mates.length >> 1] ?? 0;
    return 1 + (median * (this.count - 1)) / Math.max(keys.length - 1, 1);
  }

  /** The largest power of two whose cells are not crowded, but that the bodies fit. With few bodies any size will do. */
  suggestCellSize(present: number): number {
    if (this.count <= IDEAL_CROWD || this.furthest === 0) return present;
    const width = new Float64Array(this.widths).sort()[Math.floor(this.widths.length * SHARE_THAT_FITS)];
    const least = Math.max(width, this.furthest / MAX_CELLS_FROM_ORIGIN);
    // Bodies on one spot crowd a cell of any size, so they are no reason to go on.
    const goal = Math.max(IDEAL_CROWD, 2 * this.crowd(least));
    let cellSize = 2 ** Math.ceil(Math.log2(Math.max(this.furthest, least)));
    while (cellSize / 2 >= least && this.crowd(cellSize) > goal) cellSize /= 2;
    return cellSize;
  }
}
