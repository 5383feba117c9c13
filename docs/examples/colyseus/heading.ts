import type { Vector } from '../common/vector.js';

/** A client may send anything. A heading is `{ x, y }`, each from -1 to 1, which rules out NaN too. */
export function isHeading(value: unknown): value is Vector {
  const isAxis = (axis: unknown) => typeof axis === 'number' && Math.abs(axis) <= 1;
  return (
    typeof value === 'object' && value !== null && 'x' in value && 'y' in value && [value.x, value.y].every(isAxis)
  );
}
