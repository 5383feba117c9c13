// Turns the arguments of each aim into a `PastAim`. The walk's ordinary cursor has just been aimed with the same
// arguments, so they are known to be good.

import type { Planes } from '../shapes/plane-set.js';
import { RoundedBox } from '../shapes/rounded-box.js';
import type { PastAim, PastWalk } from './past-walk.js';
import { ConvexProbe, NearestProbe, OverlapProbe, type Probe, RayProbe } from './probes.js';

function areaOf(probes: readonly Probe[]): PastAim {
  return { probes, center: undefined, metric: undefined, aimPresent: undefined };
}

/** All but `circles` and `convex` reuse one object, so that a shot allocates little. */
export class PastAims {
  private readonly point = new NearestProbe();
  private readonly overlap = new OverlapProbe(this.point.metric.origin);
  private readonly rayProbe = new RayProbe();
  private readonly direction = new Float64Array(3);
  private readonly boxAim: PastAim;
  private readonly ballAim: PastAim;
  private readonly nearestAim: PastAim;
  private readonly rayAim: PastAim;

  constructor({ present }: PastWalk) {
    const { point, overlap, rayProbe, direction } = this;
    const { origin } = point.metric;
    const start = rayProbe.metric.origin;
    this.boxAim = { ...areaOf([overlap]), center: origin };
    this.ballAim = { ...this.boxAim, metric: point.metric };
    this.nearestAim = {
      probes: [point],
      center: origin,
      metric: point.metric,
      aimPresent(maxDistance: number): void {
        if (origin.is3D) present.nearest3(origin.minX, origin.minY, origin.minZ, Infinity, maxDistance);
        else present.nearest(origin.minX, origin.minY, Infinity, maxDistance);
      },
    };
    this.rayAim = {
      probes: [rayProbe],
      center: start,
      metric: rayProbe.metric,
      aimPresent(maxDistance: number): void {
        const { minX, minY, minZ, radius, is3D } = start;
        if (is3D) present.ray3(minX, minY, minZ, direction[0], direction[1], direction[2], maxDistance, radius);
        else present.ray(minX, minY, direction[0], direction[1], maxDistance, radius);
      },
    };
  }

  box(minX: number, minY: number, minZ: number, maxX: number, maxY: number, maxZ: number, is3D: boolean): PastAim {
    this.overlap.box.setBox(minX, minY, minZ, maxX, maxY, maxZ, is3D);
    this.overlap.isRound = false;
    return this.boxAim;
  }

  ball(x: number, y: number, z: number, radius: number, is3D: boolean): PastAim {
    this.overlap.box.setBall(x, y, z, radius, is3D);
    this.overlap.isRound = true;
    return this.ballAim;
  }

  circles(xs: ArrayLike<number>, ys: ArrayLike<number>, radius: number | ArrayLike<number>): PastAim {
    const probeOf = (x: number, index: number): Probe => {
      const circle = new RoundedBox();
      circle.setBall(x, ys[index], 0, typeof radius === 'number' ? radius : radius[index], false);
      return new OverlapProbe(circle);
    };
    return areaOf(Array.from(xs, probeOf));
  }

  convex(planes: Planes): PastAim {
    return areaOf([new ConvexProbe(planes)]);
  }

  nearest(x: number, y: number, z: number, is3D: boolean): PastAim {
    this.point.metric.origin.setBall(x, y, z, 0, is3D);
    return this.nearestAim;
  }

  ray(x: number, y: number, z: number, dx: number, dy: number, dz: number, radius: number, is3D: boolean): PastAim {
    this.rayProbe.aim(x, y, z, dx, dy, dz, radius, is3D);
    this.direction[0] = dx;
    this.direction[1] = dy;
    this.direction[2] = dz;
    return this.rayAim;
  }
}
