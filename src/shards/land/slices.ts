// Land changes hands a slice at a time, so that no tick moves more than a few thousand entities.

import { MAX_CELLS } from '../../../storage/schema/geometry.js';
import type { CursorOf } from '../../tables/query-options.js';
import type { LandBox } from '../realm/boxes.js';

export type Side = keyof LandBox;

export interface Slice {
  readonly box: LandBox;
  /** How many entities stand on it, or one more than the most that were asked for. */
  readonly count: number;
}

const OPPOSITE = { minX: 'maxX', maxX: 'minX', minY: 'maxY', maxY: 'minY' } as const;

/** The side of `box` along which it touches `other`, if it does. */
export function sideFacing(box: LandBox, other: LandBox): Side | undefined {
  const sharesY = box.minY < other.maxY && other.minY < box.maxY;
  const sharesX = box.minX < other.maxX && other.minX < box.maxX;
  const sides: Side[] = sharesY ? ['minX', 'maxX'] : sharesX ? ['minY', 'maxY'] : [];
  return sides.find((side) => box[side] === other[OPPOSITE[side]]);
}

export class Slicer {
  private readonly cursor: CursorOf;
  private readonly cellSize: number;
  private readonly ids: Float64Array;

  /** The cursor finds the owned entities of one space by their centres. A slice has at most `most` of them. */
  constructor(cursor: CursorOf, cellSize: number, most: number) {
    this.cursor = cursor;
    this.cellSize = cellSize;
    this.ids = new Float64Array(most + 1);
  }

  /** The whole box, or else some cells from one side. It has too many entities only if one cell does. */
  cut(box: LandBox, side: Side): Slice {
    const strip = this.cutStrip(box, side);
    return this.fits(strip) ? strip : this.cutStrip(strip.box, side.endsWith('X') ? 'minY' : 'minX');
  }

  private fits({ count }: Slice): boolean {
    return count < this.ids.length;
  }

  measure(box: LandBox): Slice {
    // A query includes the upper edges, and land does not.
    const inside = (max: number): number => (Number.isFinite(max) ? max - this.cellSize * 2 ** -20 : max);
    return { box, count: this.cursor.box(box.minX, box.minY, inside(box.maxX), inside(box.maxY)).fill(this.ids) };
  }

  /** The widest strip that fits; or if that is empty, the one that is a cell wider. */
  private cutStrip(box: LandBox, side: Side): Slice {
    const whole = this.measure(box);
    if (this.fits(whole)) return whole;
    const cellAt = (edge: number): number =>
      Math.min(Math.max(Math.round(edge / this.cellSize), -MAX_CELLS), MAX_CELLS);
    let [narrow, wide] = [cellAt(box[side]), cellAt(box[OPPOSITE[side]])];
    let [fitting, crowded]: (Slice | undefined)[] = [undefined, whole];
    while (Math.abs(wide - narrow) > 1) {
      const middle = Math.floor((narrow + wide) / 2);
      const strip = this.measure({ ...box, [OPPOSITE[side]]: middle * this.cellSize });
      if (this.fits(strip)) [narrow, fitting] = [middle, strip];
      else [wide, crowded] = [middle, strip];
    }
    return fitting?.count ? fitting : (crowded as Slice);
  }
}
