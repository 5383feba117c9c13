// Finds the cells and spots of the rows of a bulk load, one axis at a time.

import { Located } from '../../../layout/batch';
import { cellsPerUnit, pointer } from '../common/memory';
import { ROUNDER } from '../common/quantize';

/**
 * Writes a `Located` for each row. `lowRows` and `highRows` are one column for a round body. A body is plain if it is
 * valid, reaches less than `maxReach` cells, and lies within `maxCells` of the origin.
 */
export function locateRows(
  count: i32,
  lowRows: i32,
  highRows: i32,
  radiusRows: i32,
  locatedRows: i32,
  maxReach: f64,
  maxCells: f64,
): void {
  const half = f64x2.splat(0.5);
  const scale = f64x2.splat(cellsPerUnit);
  for (let at: usize = 0; at < <usize>count * 8; at += 16) {
    const low = v128.load(pointer(lowRows) + at);
    const high = v128.load(pointer(highRows) + at);
    const cells = f64x2.mul(f64x2.mul(f64x2.add(low, high), half), scale);
    const reach = f64x2.mul(
      f64x2.add(f64x2.mul(f64x2.sub(high, low), half), v128.load(pointer(radiusRows) + at)),
      scale,
    );
    const isSmall = v128.and(f64x2.ge(reach, f64x2.splat(0)), f64x2.lt(reach, f64x2.splat(maxReach)));
    const isPlain = v128.and(isSmall, f64x2.lt(f64x2.abs(cells), f64x2.splat(maxCells)));
    const spots = f64x2.floor(f64x2.mul(cells, f64x2.splat(<f64>(1 << Located.spotShift))));
    const located = i64x2.shl(f64x2.add(spots, f64x2.splat(ROUNDER)), Located.spotShift);
    v128.store(pointer(locatedRows) + at, v128.or(located, v128.andnot(i64x2.splat(Located.needsCare), isPlain)));
  }
}
