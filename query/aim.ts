import type { Arena } from '../storage/memory/arena.js';
import { AimFlag, Scratch } from '../storage/scratch.js';
import { Core } from './core.js';
import type { Filter } from './filter.js';
import type { PlaneSet } from './plane-set.js';

/** A region in the form that the kernels test. */
export class Aim {
  /** For a convex aim, a box around all that it can match in the grid. */
  readonly core = new Core();
  /** `AimFlag.round`, `AimFlag.convex` or 0. */
  kind = 0;
  /** `AimFlag.polls` or 0. */
  hint = 0;
  planes: PlaneSet | undefined = undefined;

  get isEmpty(): boolean {
    const { core } = this;
    return core.minX > core.maxX || core.minY > core.maxY || core.minZ > core.maxZ || core.radius < 0;
  }

  /** Hands the aim to the kernels. Cursors nest and share the scratch area, so each burst of work starts here. */
  load({ scratchF64, scratchI32 }: Arena, filter: Filter): void {
    const { core } = this;
    scratchF64[Scratch.aimMin / 2] = core.minX;
    scratchF64[Scratch.aimMin / 2 + 1] = core.minY;
    scratchF64[Scratch.aimMin / 2 + 2] = core.minZ;
    scratchF64[Scratch.aimMax / 2] = core.maxX;
    scratchF64[Scratch.aimMax / 2 + 1] = core.maxY;
    scratchF64[Scratch.aimMax / 2 + 2] = core.maxZ;
    scratchF64[Scratch.aimRadius / 2] = core.radius;
    scratchI32[Scratch.aimFlags] = this.kind | this.hint | filter.flags | (core.is3D === true ? AimFlag.is3D : 0);
    filter.load(scratchI32);
    if (this.kind === AimFlag.convex) this.planes?.load(scratchF64, scratchI32);
  }
}
