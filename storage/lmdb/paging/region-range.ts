import type { Surroundings } from '../../space/eviction.js';
import { reachCells } from '../../space/reach.js';
import type { Store } from '../../store.js';
import type { Region } from '../format/region.js';

/** Cells are i32, so no region lies further out. */
const LAST_REGION = 2 ** 29;

/** The regions whose bodies may reach into an observer's surroundings. Its corners are i32, even if it is empty. */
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
    const left = Math.max(regionOf(minX, -reach), -LAST_REGION);
    const top = Math.max(regionOf(minY, -reach), -LAST_REGION);
    const right = Math.min(regionOf(maxX, reach), LAST_REGION - 1);
    const bottom = Math.min(regionOf(maxY, reach), LAST_REGION - 1);
    // Surroundings beyond the edge of the world have no region, nor have those with a side of NaN.
    const hasRegions = left <= right && top <= bottom;
    this.minX = hasRegions ? left | 0 : 0;
    this.minY = hasRegions ? top | 0 : 0;
    this.maxX = hasRegions ? right | 0 : -1;
    this.maxY = hasRegions ? bottom | 0 : -1;
  }

  get size(): number {
    return (this.maxX - this.minX + 1) * (this.maxY - this.minY + 1);
  }

  includes({ space, x, y }: Region): boolean {
    return space === this.space && x >= this.minX && x <= this.maxX && y >= this.minY && y <= this.maxY;
  }

  forEach(visit: (x: number, y: number) => void): void {
    for (let y = this.minY; y <= this.maxY; y++) for (let x = this.minX; x <= this.maxX; x++) visit(x, y);
  }
}
