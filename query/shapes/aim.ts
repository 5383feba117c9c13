import { AimFlag, Scratch } from '../../storage/layout/scratch.js';
import type { Arena } from '../../storage/memory/arena.js';
import type { Filter } from './filter.js';
import type { PlaneSet } from './plane-set.js';
import { RoundedBox } from './rounded-box.js';

/** An area in the form that the kernels test. */
export class Aim {
  /** For a convex aim, a box around all that it can match in the grid. */
  readonly box = new RoundedBox();
  /** `AimFlag.round`, `AimFlag.convex` or 0. */
  kind = 0;
  planes: PlaneSet | undefined = undefined;

  get isEmpty(): boolean {
    const { box } = this;
    return box.minX > box.maxX || box.minY > box.maxY || box.minZ > box.maxZ || box.radius < 0;
  }

  /**
   * Copies the aim to the scratch area. Nested cursors share that area, so call it again after any user code has run.
   */
  load({ scratchF64, scratchI32 }: Arena, filter: Filter): void {
    const { box } = this;
    scratchF64[Scratch.aimMin / 2] = box.minX;
    scratchF64[Scratch.aimMin / 2 + 1] = box.minY;
    scratchF64[Scratch.aimMin / 2 + 2] = box.minZ;
    scratchF64[Scratch.aimMax / 2] = box.maxX;
    scratchF64[Scratch.aimMax / 2 + 1] = box.maxY;
    scratchF64[Scratch.aimMax / 2 + 2] = box.maxZ;
    scratchF64[Scratch.aimRadius / 2] = box.radius;
    scratchI32[Scratch.aimFlags] = this.kind | filter.flags | (box.is3D === true ? AimFlag.is3D : 0);
    filter.load(scratchI32);
    if (this.kind === AimFlag.convex) this.planes?.load(scratchF64, scratchI32);
  }
}
