// Every shape as one thing: a box (its core) grown by a radius. A round body's core is its centre.

export type Shape = 'circle' | 'sphere' | 'box' | 'box3';
export type Precision = 'f64' | 'f32';
export type Vector = readonly number[];
export type Geometry = Record<string, number>;

export type Plane = Record<'nx' | 'ny' | 'nz' | 'd', number>;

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

const between = (from: number, to: number, progress: number): number => from + (to - from) * progress;

export function bodyBetween(from: Body, to: Body, progress: number): Body {
  if (from === to || progress === 0) return from;
  return {
    dimensions: from.dimensions,
    min: from.min.map((edge, axis) => between(edge, to.min[axis], progress)),
    max: from.max.map((edge, axis) => between(edge, to.max[axis], progress)),
    radius: between(from.radius, to.radius, progress),
  };
}

/** The columns of a body around `center`. A round one takes its radius from `half[0]`. */
export function geometryAround(shape: Shape, [x, y, z]: Vector, [halfX, halfY, halfZ]: Vector): Geometry {
  if (shape === 'circle') return { x, y, radius: halfX };
  if (shape === 'sphere') return { x, y, z, radius: halfX };
  if (shape === 'box') return { minX: x - halfX, minY: y - halfY, maxX: x + halfX, maxY: y + halfY };
  return { minX: x - halfX, minY: y - halfY, maxX: x + halfX, maxY: y + halfY, minZ: z - halfZ, maxZ: z + halfZ };
}

/** The columns that `move` writes: none along an axis that is omitted, or on which a box stays put. */
export function movedGeometry(shape: Shape, body: Body, center: Vector): Geometry {
  const geometry: Geometry = {};
  for (let axis = 0; axis < Math.min(center.length, body.dimensions); axis++) {
    const half = (body.max[axis] - body.min[axis]) / 2;
    if (isRound(shape)) geometry[GEOMETRY_COLUMNS[shape][axis]] = center[axis];
    else if (center[axis] !== middleOf(body, axis)) {
      geometry[GEOMETRY_COLUMNS[shape][axis]] = center[axis] - half;
      geometry[GEOMETRY_COLUMNS[shape][body.dimensions + axis]] = center[axis] + half;
    }
  }
  return geometry;
}

const AXIS_OF_COLUMN = new Map(
  Object.values(GEOMETRY_COLUMNS).flatMap((columns) => columns.map((name) => [name, name.slice(-1).toLowerCase()])),
);

/** The columns that `advance` writes. `velocities` names a field of `values` for each axis that moves. */
export function advancedGeometry(
  shape: Shape,
  values: Record<string, unknown>,
  velocities: Record<string, string>,
  dt: number,
): Geometry {
  const geometry: Geometry = {};
  for (const column of GEOMETRY_COLUMNS[shape]) {
    const velocity = velocities[AXIS_OF_COLUMN.get(column) as string];
    if (velocity !== undefined) geometry[column] = (values[column] as number) + (values[velocity] as number) * dt;
  }
  return geometry;
}

export const lengthOf = (vector: Vector): number => Math.sqrt(vector.reduce((sum, value) => sum + value * value, 0));

export const middleOf = (body: Body, axis: number): number => (body.min[axis] + body.max[axis]) / 2;

/** The centre and bounds of an entity's body, which lies at z = 0 if it is flat. */
export const centerOf = (body: Body): Vector => [middleOf(body, 0), middleOf(body, 1), middleOf(body, 2)];

export function boundsOf({ min, max, radius, dimensions }: Body): { min: Vector; max: Vector } {
  const depth = dimensions === 3 ? radius : 0;
  return {
    min: [min[0] - radius, min[1] - radius, min[2] - depth],
    max: [max[0] + radius, max[1] + radius, max[2] + depth],
  };
}

const gapAlong = (a: Body, b: Body, axis: number): number =>
  Math.max(a.min[axis] - b.max[axis], b.min[axis] - a.max[axis], 0);

/** Between cores, over the axes that both bodies have. */
export function gapSquared(a: Body, b: Body): number {
  const x = gapAlong(a, b, 0);
  const y = gapAlong(a, b, 1);
  const z = a.dimensions === 3 && b.dimensions === 3 ? gapAlong(a, b, 2) : 0;
  return x * x + y * y + z * z;
}

export function overlaps(a: Body, b: Body): boolean {
  const reach = a.radius + b.radius;
  return gapSquared(a, b) <= reach * reach;
}

export const surfaceDistance = (body: Body, point: Vector): number =>
  Math.max(Math.sqrt(gapSquared(body, ball(point))) - body.radius, 0);

export function isOutsidePlane({ min, max, radius }: Body, { nx, ny, nz, d }: Plane): boolean {
  const x = nx >= 0 ? max[0] : min[0];
  const y = ny >= 0 ? max[1] : min[1];
  const z = nz >= 0 ? max[2] : min[2];
  return nx * x + ny * y + nz * z + d + radius * Math.sqrt(nx * nx + ny * ny + nz * nz) < 0;
}
