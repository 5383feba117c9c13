import rapier2d from '@dimforge/rapier2d-compat';
import rapier3d from '@dimforge/rapier3d-compat';
import { BVH, HybridBuilder } from 'bvh.js';
import { idOf } from '../harness/tally.js';
import type { Crowd } from '../workload/crowd.js';
import { RAY_RANGE } from '../workload/settings.js';

export type Ray = Record<'x' | 'y' | 'z' | 'dx' | 'dy' | 'dz', number>;

export interface RayCaster {
  name: string;
  /** The id of the first box on the ray, or 0. */
  firstHit(ray: Ray): number;
  free?(): void;
}

/** How far along the ray it enters a box that it is known to hit. */
export function entryDistance({ x, y, z, radius }: Crowd, i: number, ray: Ray): number {
  const half = radius[i];
  return Math.max(
    0,
    (x[i] - ray.x) / ray.dx - half / Math.abs(ray.dx),
    (y[i] - ray.y) / ray.dy - half / Math.abs(ray.dy),
    ray.dz === 0 ? 0 : (z[i] - ray.z) / ray.dz - half / Math.abs(ray.dz),
  );
}

/** bvh.js has no first-hit query: it visits every box on the ray, and the caller keeps the nearest. */
export class BvhCaster implements RayCaster {
  readonly name = 'bvh.js';
  private readonly tree = new BVH<object, number>(new HybridBuilder(true));
  private readonly origin = new Float64Array(3);
  private readonly direction = new Float64Array(3);

  constructor(private readonly crowd: Crowd) {
    const { x, y, z, radius } = crowd;
    const boxes = Array.from(radius, (half, i) =>
      Float64Array.of(x[i] - half, x[i] + half, y[i] - half, y[i] + half, z[i] - half, z[i] + half),
    );
    this.tree.createFromArray([...boxes.keys()], boxes);
  }

  eachHit(ray: Ray, visit: (index: number) => void): void {
    const { origin, direction } = this;
    origin[0] = ray.x;
    origin[1] = ray.y;
    origin[2] = ray.z;
    direction[0] = ray.dx;
    direction[1] = ray.dy;
    direction[2] = ray.dz;
    this.tree.rayIntersections(direction, origin, visit, 0, RAY_RANGE);
  }

  firstHit(ray: Ray): number {
    let id = 0;
    let nearest = Infinity;
    this.eachHit(ray, (index) => {
      const distance = entryDistance(this.crowd, index, ray);
      if (distance >= nearest) return;
      nearest = distance;
      id = idOf(index);
    });
    return id;
  }
}

/** Colliders with no body are fixed, and the one step that builds Rapier's tree makes no contacts between them. */
export async function rapierCaster2({ size, x, y, radius }: Crowd): Promise<RayCaster> {
  await rapier2d.init();
  const world = new rapier2d.World({ x: 0, y: 0 });
  const ids = new Map<object | undefined, number>();
  for (let i = 0; i < size; i++) {
    const box = rapier2d.ColliderDesc.cuboid(radius[i], radius[i]).setTranslation(x[i], y[i]);
    ids.set(world.createCollider(box), idOf(i));
  }
  world.step();
  return {
    name: 'Rapier',
    firstHit: (ray) =>
      ids.get(world.castRay(new rapier2d.Ray(ray, { x: ray.dx, y: ray.dy }), RAY_RANGE, true)?.collider) ?? 0,
    free: () => world.free(),
  };
}

export async function rapierCaster3({ size, x, y, z, radius }: Crowd): Promise<RayCaster> {
  await rapier3d.init();
  const world = new rapier3d.World({ x: 0, y: 0, z: 0 });
  const ids = new Map<object | undefined, number>();
  for (let i = 0; i < size; i++) {
    const box = rapier3d.ColliderDesc.cuboid(radius[i], radius[i], radius[i]).setTranslation(x[i], y[i], z[i]);
    ids.set(world.createCollider(box), idOf(i));
  }
  world.step();
  return {
    name: 'Rapier',
    firstHit: (ray) =>
      ids.get(world.castRay(new rapier3d.Ray(ray, { x: ray.dx, y: ray.dy, z: ray.dz }), RAY_RANGE, true)?.collider) ??
      0,
    free: () => world.free(),
  };
}
