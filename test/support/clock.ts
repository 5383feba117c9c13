import type { World } from 'hinterland';
import { REBASE_BY } from '../../storage/entities/clock.js';

/** Puts a world's clock forward to some steps before its stamps are lowered. */
export function leapTowardsRebase(world: World, stepsLeft: number): void {
  const { clock } = Reflect.get(world, 'store');
  const leap = 3 * REBASE_BY - stepsLeft - clock.stamp;
  clock.now += leap;
  clock.stamp += leap;
}
