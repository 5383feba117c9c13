// hinterland's side of the query batches that several suites time.
import type { Cursor } from 'hinterland';
import type { Side } from '../harness/race.js';
import type { Probes } from './probes.js';

export const OURS = 'hinterland';

/** Larger than any answer to a probe; the check against the peer would show if it were not. */
export const hitBuffer = new Float64Array(2 ** 18);

export function boxFill(cursor: Cursor, { count, x, y, reach }: Probes, name = OURS): Side {
  return {
    name,
    run(tally) {
      let total = 0;
      for (let i = 0; i < count; i++) {
        const hits = cursor.box(x[i] - reach, y[i] - reach, x[i] + reach, y[i] + reach).fill(hitBuffer);
        tally?.addIds(i, hitBuffer, hits);
        total += hits;
      }
      return total;
    },
  };
}

export function boxCount(cursor: Cursor, { count, x, y, reach }: Probes): Side {
  return {
    name: OURS,
    run(tally) {
      let total = 0;
      for (let i = 0; i < count; i++)
        total += cursor.box(x[i] - reach, y[i] - reach, x[i] + reach, y[i] + reach).count();
      tally?.addCount(total);
      return total;
    },
  };
}

export function boxMoveNext(cursor: Cursor, { count, x, y, reach }: Probes): Side {
  return {
    name: OURS,
    run(tally) {
      let bits = 0;
      for (let i = 0; i < count; i++) {
        cursor.box(x[i] - reach, y[i] - reach, x[i] + reach, y[i] + reach);
        if (tally) while (cursor.moveNext()) tally.add(i, cursor.current.id);
        else while (cursor.moveNext()) bits ^= cursor.current.id;
      }
      return bits;
    },
  };
}

export function circleFill(cursor: Cursor, { count, x, y, reach }: Probes, name = OURS): Side {
  return {
    name,
    run(tally) {
      let total = 0;
      for (let i = 0; i < count; i++) {
        const hits = cursor.circle(x[i], y[i], reach).fill(hitBuffer);
        tally?.addIds(i, hitBuffer, hits);
        total += hits;
      }
      return total;
    },
  };
}
