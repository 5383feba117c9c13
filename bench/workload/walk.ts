import { idOf } from '../harness/tally.js';
import type { Crowd } from './crowd.js';
import { Random } from './random.js';
import { TICK_SECONDS } from './settings.js';
import type { WalkerWorld } from './worlds.js';

/** A side's own copy of a crowd in motion. Copies that take the same steps stay identical. */
export class Walk {
  readonly crowd: Crowd;
  private readonly order: Int32Array;
  private next = 0;

  constructor(start: Crowd) {
    this.crowd = { ...start, x: start.x.slice(), y: start.y.slice() };
    this.order = new Random(1).order(start.size);
  }

  stepAll(): void {
    const { size, x, y, vx, vy } = this.crowd;
    for (let i = 0; i < size; i++) {
      x[i] += vx[i] * TICK_SECONDS;
      y[i] += vy[i] * TICK_SECONDS;
    }
  }

  /** Moves a share of the crowd, different entities each time, and returns their indices. */
  stepSome(share: number): Int32Array {
    const { size, x, y, vx, vy } = this.crowd;
    const count = Math.round(size * share);
    if (this.next + count > size) this.next = 0;
    const movers = this.order.subarray(this.next, this.next + count);
    this.next += count;
    for (let n = 0; n < count; n++) {
      const i = movers[n];
      x[i] += vx[i] * TICK_SECONDS;
      y[i] += vy[i] * TICK_SECONDS;
    }
    return movers;
  }
}

/** `Walk.stepAll`, in hinterland. */
export function updateAll({ walkers }: WalkerWorld): void {
  walkers.update(['x', 'y', 'vx', 'vy'], ({ count, x, y, vx, vy }) => {
    for (let i = 0; i < count; i++) {
      x[i] += vx[i] * TICK_SECONDS;
      y[i] += vy[i] * TICK_SECONDS;
    }
  });
}

/** The same by `advance`, which gives the same positions to the bit. */
export function advanceAll({ walkers }: WalkerWorld): void {
  walkers.advance({ x: 'vx', y: 'vy' }, TICK_SECONDS);
}

/** `Walk.stepSome`, passed on to hinterland by id. */
export function moveSome({ world }: WalkerWorld, walk: Walk, share: number): void {
  const movers = walk.stepSome(share);
  const { x, y } = walk.crowd;
  for (let n = 0; n < movers.length; n++) world.move(idOf(movers[n]), x[movers[n]], y[movers[n]]);
}
