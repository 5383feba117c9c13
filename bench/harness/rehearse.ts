import { elapsedMs, type Side } from './race.js';

const RUNS = 24;
const LEAST_MS = 40;
const MOST_MS = 600;

/**
 * Runs each side often enough for V8 to have compiled it. A race warms its sides up together and by the clock, which a
 * slow peer can use up. Only for sides whose runs are repeatable.
 */
export function rehearse(sides: Side[]): Side[] {
  for (const side of sides) {
    for (let run = 0, ms = 0; (run < RUNS || ms < LEAST_MS) && ms < MOST_MS; run++) ms += elapsedMs(() => side.run());
  }
  return sides;
}
