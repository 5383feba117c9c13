// One box around a feature that crosses longitude 180 would circle the globe, so such a feature gets one on each side.

export type Bounds = readonly [minX: number, minY: number, maxX: number, maxY: number];

function unite(a: Bounds, b: Bounds): Bounds {
  return [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.max(a[2], b[2]), Math.max(a[3], b[3])];
}

/** Groups the parts on either side of the widest range of longitudes that none of them covers. */
function splitAtWidestGap(parts: readonly Bounds[]): Bounds[] {
  const sorted = parts.toSorted((a, b) => a[0] - b[0]);
  let widest = { gap: 0, index: 0 };
  let eastmost = sorted[0][2];
  for (const [index, [minX, , maxX]] of sorted.entries()) {
    if (minX - eastmost > widest.gap) widest = { gap: minX - eastmost, index };
    eastmost = Math.max(eastmost, maxX);
  }
  const sides = [sorted.slice(widest.index), sorted.slice(0, widest.index)];
  return sides.filter((side) => side.length > 0).map((side) => side.reduce(unite));
}

/**
 * One or two boxes around the parts of a geometry. RFC 7946 marks a crossing in two ways: the geometry is cut into
 * parts at longitude 180, or the west edge of its `bbox` is greater than the east edge.
 */
export function boxesAround(parts: readonly Bounds[], bbox: unknown): Bounds[] {
  const whole = parts.reduce(unite);
  const [minX, minY, maxX, maxY] = whole;
  if (minX < -180 || maxX > 180 || minY < -90 || maxY > 90) return [whole];
  if (minX === -180 && maxX === 180) return splitAtWidestGap(parts);
  const [west, east] = Array.isArray(bbox) && bbox.every(Number.isFinite) ? [bbox[0], bbox[bbox.length / 2]] : [];
  const crosses = minX <= east && east < west && west <= maxX;
  if (!crosses) return [whole];
  return [
    [west, minY, 180, maxY],
    [-180, minY, east, maxY],
  ];
}
