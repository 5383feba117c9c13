import type { Surroundings } from '../../space/eviction.js';
import { reachCells } from '../../space/reach.js';
import type { Store } from '../../store.js';
import type { Region } from '../format/region.js';

/** Cells are i32, so no region lies further out. */
const LAST_REGION = 2 ** 29;

/** The regions whose bodies may reach into an observer's surroundings. */
export class RegionRange {
  readonly space: number;
  readonly minX: number;
  readonly minY: number;
  readonly maxX: number;
  readonly maxY: number;

  constructor({ arena }: Store, { space, minX, minY, maxX, maxY }: Surroundings) {
    const reach = reachCells(arena);
    this.space = space;
    const regionOf = (coordinate: number, margin: number): number =>
      Math.floor((coordinate * arena.cellsPerUnit + margin) / 4);
    this.minX = Math.max(regionOf(minX, -reach), -LAST_REGION);
    this.minY = Math.max(regionOf(minY, -reach), -LAST_REGION);
    this.maxX = Math.min(regionOf(maxX, reach), LAST_REGION - 1);
    this.maxY = Math.min(regionOf(maxY, reach), LAST_REGION - 1);
  }

  get size(): number {
    const { minX, minY, maxX, maxY } = this;
    return minX <= maxX && minY <= maxY ? (maxX - minX + 1) * (maxY - minY + 1) : 0;
  }

  includes({ space, x, y }: Region): boolean {
    return space === this.space && x >= this.minX && x <= this.maxX && y >= this.minY && y <= this.maxY;
  }

  forEach(visit: (x: number, y: number) => void): void {
    if (this.size === 0) return;
    for (let y = this.minY; y <= this.maxY; y++) for (let x = this.minX; x <= this.maxX; x++) visit(x, y);
  }
}
