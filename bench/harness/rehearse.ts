import type { Side } from './race.js';

const RUNS = 24;

/**
 * Runs every side a fixed number of times. V8 compiles a function by how much it has run, and a race warms up by the
 * clock, which one peer's slow first run can use up.
 */
export function rehearse(sides: Side[]): Side[] {
  for (let run = 0; run < RUNS; run++) for (const side of sides) side.run();
  return sides;
}
