// Every shape as one thing: a box (its core) grown by a radius. A round body's core is its centre.

export type Shape = 'circle' | 'sphere' | 'box' | 'box3';
export type Precision = 'f64' | 'f32';
export type Vector = readonly number[];
export type Geometry = Record<string, number>;

export interface Body {
  dimensions: number;
  min: Vector;
  max: Vector;
  radius: number;
}

export const GEOMETRY_COLUMNS: Record<Shape, string[]> = {
  circle: ['x', 'y', 'radius'],
  sphere: ['x', 'y', 'z', 'radius'],
  box: ['minX', 'minY', 'maxX', 'maxY'],
  box3: ['minX', 'minY', 'minZ', 'maxX', 'maxY', 'maxZ'],
};

export const KINDS = (['circle', 'sphere', 'box', 'box3'] as const).flatMap((shape) =>
  (['f64', 'f32'] as const).map((precision) => ({ shape, precision })),
);

export const isRound = (shape: Shape): boolean => shape === 'circle' || shape === 'sphere';
export const dimensionsOf = (shape: Shape): number => (shape === 'sphere' || shape === 'box3' ? 3 : 2);

export function bodyOf(shape: Shape, geometry: Geometry): Body {
  const dimensions = dimensionsOf(shape);
  if (isRound(shape)) return ball([geometry.x, geometry.y, geometry.z ?? 0], geometry.radius, dimensions);
  const { minX, minY, minZ = 0, maxX, maxY, maxZ = 0 } = geometry;
  return { dimensions, min: [minX, minY, minZ], max: [maxX, maxY, maxZ], radius: 0 };
}

export function ball(center: Vector, radius = 0, dimensions = center.length): Body {
  return { dimensions, min: center, max: center, radius };
}

/** The columns of a body around `center`. A round one takes its radius from `half[0]`. */
export function geometryAround(shape: Shape, [x, y, z]: Vector, [halfX, halfY, halfZ]: Vector): Geometry {
  if (shape === 'circle') return { x, y, radius: halfX };
  if (shape === 'sphere') return { x, y, z, radius: halfX };
  const flat = { minX: x - halfX, minY: y - halfY, maxX: x + halfX, maxY: y + halfY };
  return shape === 'box' ? flat : { ...flat, minZ: z - halfZ, maxZ: z + halfZ };
}

/** The columns that `move` writes: none along an axis that is omitted, or on which a box stays put. */
export function movedGeometry(shape: Shape, body: Body, center: Vector): Geometry {
  const geometry: Geometry = {};
  center.slice(0, body.dimensions).forEach((position, axis) => {
    const half = (body.max[axis] - body.min[axis]) / 2;
    if (isRound(shape)) geometry['xyz'[axis]] = position;
    else if (position !== centerOf(body)[axis]) {
      geometry[`min${'XYZ'[axis]}`] = position - half;
      geometry[`max${'XYZ'[axis]}`] = position + half;
    }
  });
  return geometry;
}

export const centerOf = (body: Body): Vector => body.min.map((min, axis) => (min + body.max[axis]) / 2);

export const boundsOf = ({ min, max, radius, dimensions }: Body): { min: Vector; max: Vector } => ({
  min: min.map((edge, axis) => (axis < dimensions ? edge - radius : 0)),
  max: max.map((edge, axis) => (axis < dimensions ? edge + radius : 0)),
});

/** Between cores, over the axes that both bodies have. */
export function gapSquared(a: Body, b: Body): number {
  let sum = 0;
  for (let axis = 0; axis < Math.min(a.dimensions, b.dimensions); axis++) {
    const gap = Math.max(a.min[axis] - b.max[axis], b.min[axis] - a.max[axis], 0);
    sum += gap * gap;
  }
  return sum;
}

export function overlaps(a: Body, b: Body): boolean {
  const reach = a.radius + b.radius;
  return gapSquared(a, b) <= reach * reach;
}

export const surfaceDistance = (body: Body, point: Vector): number =>
  Math.max(Math.sqrt(gapSquared(body, ball(point))) - body.radius, 0);

export function isOutsidePlane(body: Body, [nx, ny, nz, d]: Vector): boolean {
  const [x, y, z] = [nx, ny, nz].map((n, axis) => (n >= 0 ? body.max[axis] : body.min[axis]));
  return nx * x + ny * y + nz * z + d + body.radius * Math.sqrt(nx * nx + ny * ny + nz * nz) < 0;
}
