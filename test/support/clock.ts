import type { World } from 'hinterland';
import { REBASE_BY } from '../../storage/entities/clock.js';

/** Puts a world's clock forward. */
export function leap(world: World, steps: number): void {
  const { clock } = Reflect.get(world, 'store');
  clock.now += steps;
  clock.stamp += steps;
}

/** Puts it forward to some steps before its stamps are lowered. */
export function leapTowardsRebase(world: World, stepsLeft: number): void {
  leap(world, 3 * REBASE_BY - stepsLeft - Reflect.get(world, 'store').clock.stamp);
}
