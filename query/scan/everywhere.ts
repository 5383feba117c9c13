import { Run, RunFlag } from '../../storage/layout/clusters.js';
import { RunList } from '../../storage/layout/lanes.js';
import type { Store } from '../../storage/store.js';
import { Aim } from '../shapes/aim.js';
import type { Filter } from '../shapes/filter.js';
import { Scan } from './scan.js';

/**
 * Visits each cluster of a space with the lanes that pass the filter, for as long as `visit` returns true. It skips, and
 * does not load, land that has none. `visit` may run queries, but must not write.
 */
export function everyRun(
  store: Store,
  filter: Filter,
  visit: (cluster: number, low: number, high: number) => boolean,
): boolean {
  const everywhere = new Aim();
  everywhere.box.setBox(-Infinity, -Infinity, 0, Infinity, Infinity, 0, false);
  const scan = new Scan(store);
  const runs = new RunList();
  for (scan.start(everywhere); !scan.isDone; runs.length = 0) {
    // With `resident` they are listed at once, since the loads of `visit` would change what is in memory.
    if (filter.resident) scan.collect(everywhere, filter, runs, true);
    else {
      store.trim();
      scan.step(everywhere, filter, runs, true);
    }
    const { words, length } = runs;
    for (let run = 0; run < length; run += Run.words) {
      const low = words[run + Run.low];
      const high = words[run + Run.high];
      if ((low | high) !== 0 && !visit(words[run + Run.cluster] & ~RunFlag.all, low, high)) return false;
    }
  }
  return true;
}
