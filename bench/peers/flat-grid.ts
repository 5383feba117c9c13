// A fast hand-written index: points in typed arrays, counting-sorted into a dense grid.
// Cells of one row lie next to each other, so a query scans one unbroken run a row, cut to the circle's chord.
// Points that leave the bounds it was made with go in the edge cells.
//
// The arrays are constants of the module, as in a game with one grid: V8 then compiles their addresses into the
// loops, which nearly doubles the speed. So all grids share them, and only the one rebuilt last may be queried.
import { type Points, rangeOf } from '../workload/crowd.js';

/** Row heights to try, as multiples of the query radius. */
const ROW_HEIGHTS = [0.25, 0.5, 1, 2, 4];
/** Narrow cells trim a run more closely and cost a query nothing, but a rebuild has more of them to sum. */
const CELLS_PER_SQUARE = [1, 4];
const MAX_CELLS = 2 ** 25;
export const MAX_POINTS = 2 ** 24;

/** Where each cell's points begin, and one more entry for the end. The spare half covers rounding up at the edges. */
const starts = new Int32Array(2 * MAX_CELLS);
const cellOfPoint = new Int32Array(MAX_POINTS);
const sortedIndices = new Int32Array(MAX_POINTS);
const sortedX = new Float64Array(MAX_POINTS);
const sortedY = new Float64Array(MAX_POINTS);
const hits = new Int32Array(MAX_POINTS);

/** Where `within` writes. An alias, because V8 does not treat an exported binding as a constant. */
export const gridHits = hits;

export interface GridShape {
  rowHeight: number;
  columnWidth: number;
}

export class FlatGrid {
  readonly name: string;
  private readonly minX: number;
  private readonly minY: number;
  private readonly rowHeight: number;
  private readonly columnsPerMetre: number;
  private readonly rowsPerMetre: number;
  private readonly columns: number;
  private readonly rows: number;

  constructor(points: Points, { rowHeight, columnWidth }: GridShape) {
    if (points.x.length >= MAX_POINTS) throw new Error(`The flat grid holds fewer than ${MAX_POINTS} points.`);
    const [xs, ys] = [rangeOf(points.x), rangeOf(points.y)];
    this.name = `flat grid(${columnWidth.toFixed(0)}×${rowHeight.toFixed(0)})`;
    this.minX = xs.min;
    this.minY = ys.min;
    this.rowHeight = rowHeight;
    this.columnsPerMetre = 1 / columnWidth;
    this.rowsPerMetre = 1 / rowHeight;
    this.columns = (((xs.max - xs.min) / columnWidth) | 0) + 1;
    this.rows = (((ys.max - ys.min) / rowHeight) | 0) + 1;
  }

  /** The shapes worth trying for queries of this radius. */
  static shapesFor(points: Points, radius: number): GridShape[] {
    const [xs, ys] = [rangeOf(points.x), rangeOf(points.y)];
    const area = (xs.max - xs.min) * (ys.max - ys.min);
    const unit = Math.max(radius, Math.sqrt(area / MAX_CELLS));
    return ROW_HEIGHTS.flatMap((height) =>
      CELLS_PER_SQUARE.map((cells) => ({ rowHeight: height * unit, columnWidth: (height * unit) / cells })),
    ).filter(({ rowHeight, columnWidth }) => area / (rowHeight * columnWidth) <= MAX_CELLS);
  }

  rebuild({ x, y }: Points): void {
    const { columns } = this;
    const cells = columns * this.rows;
    starts.fill(0, 0, cells + 1);
    for (let i = 0; i < x.length; i++) {
      const cell = this.rowOf(y[i]) * columns + this.columnOf(x[i]);
      cellOfPoint[i] = cell;
      starts[cell]++;
    }
    for (let cell = 0, end = 0; cell <= cells; cell++) {
      end += starts[cell];
      starts[cell] = end;
    }
    // Filling each cell from its end leaves `starts` at its beginning.
    for (let i = x.length - 1; i >= 0; i--) {
      const at = --starts[cellOfPoint[i]];
      sortedIndices[at] = i;
      sortedX[at] = x[i];
      sortedY[at] = y[i];
    }
  }

  /** Writes the indices of the points in the circle to `gridHits`, and returns how many. */
  within(x: number, y: number, radius: number): number {
    const { columns, rowHeight, minY } = this;
    const radiusSquared = radius * radius;
    const ownRow = this.rowOf(y);
    const lastRow = this.rowOf(y + radius);
    let count = 0;
    for (let row = this.rowOf(y - radius); row <= lastRow; row++) {
      const gap = row === ownRow ? 0 : minY + (row < ownRow ? row + 1 : row) * rowHeight - y;
      const halfChord = Math.sqrt(Math.abs(radiusSquared - gap * gap));
      const end = starts[row * columns + this.columnOf(x + halfChord) + 1];
      for (let at = starts[row * columns + this.columnOf(x - halfChord)]; at < end; at++) {
        const dx = sortedX[at] - x;
        const dy = sortedY[at] - y;
        hits[count] = sortedIndices[at];
        count += +(dx * dx + dy * dy <= radiusSquared);
      }
    }
    return count;
  }

  private columnOf(x: number): number {
    return Math.min(Math.max(((x - this.minX) * this.columnsPerMetre) | 0, 0), this.columns - 1);
  }

  private rowOf(y: number): number {
    return Math.min(Math.max(((y - this.minY) * this.rowsPerMetre) | 0, 0), this.rows - 1);
  }
}
