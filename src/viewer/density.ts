import { toBase64 } from './items.js';
import type { Box, Drawing } from './page/protocol.js';

const MAX_COUNT = 0xffff;

/** Counts of entities in a grid of bins over a box. */
export class Density {
  private readonly counts: Uint16Array;
  private readonly tables: Uint8Array;
  private readonly binsPerX: number;
  private readonly binsPerY: number;
  /** Where the last scattered point lay in its cluster. */
  private u = 0;
  private v = 0;

  constructor(
    private readonly box: Box,
    private readonly width: number,
    private readonly height: number,
  ) {
    this.counts = new Uint16Array(width * height);
    this.tables = new Uint8Array(width * height);
    this.binsPerX = width / (box.maxX - box.minX);
    this.binsPerY = height / (box.maxY - box.minY);
  }

  /** The width of a bin, in world units. */
  get binSize(): number {
    return 1 / this.binsPerX;
  }

  add(x: number, y: number, table: number): void {
    const column = Math.floor((x - this.box.minX) * this.binsPerX);
    const row = Math.floor((y - this.box.minY) * this.binsPerY);
    if (!(column >= 0 && column < this.width && row >= 0 && row < this.height)) return;
    const bin = row * this.width + column;
    this.counts[bin] = Math.min(this.counts[bin] + 1, MAX_COUNT);
    if (table > this.tables[bin]) this.tables[bin] = table;
  }

  /** Spreads a cluster's entities evenly over its box, which saves reading where they really are. */
  scatter({ minX, minY, maxX, maxY }: Box, table: number, count: number): void {
    for (let point = 0; point < count; point++) {
      // Steps of two unrelated irrational sizes cover a square evenly.
      this.u = (this.u + Math.SQRT1_2) % 1;
      this.v = (this.v + Math.LOG10E) % 1;
      this.add(minX + this.u * (maxX - minX), minY + this.v * (maxY - minY), table);
    }
  }

  toJson(): Drawing['density'] {
    return { width: this.width, height: this.height, counts: toBase64(this.counts), tables: toBase64(this.tables) };
  }
}
