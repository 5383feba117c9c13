import { type Side, tune } from '../harness/race.js';
import type { Points } from '../workload/crowd.js';
import type { Probes } from '../workload/probes.js';
import { FlatGrid, gridHits } from './flat-grid.js';

export function gridWithin(grid: FlatGrid, { count, x, y, reach }: Probes): Side {
  return {
    name: grid.name,
    run(tally) {
      let total = 0;
      for (let i = 0; i < count; i++) {
        const hits = grid.within(x[i], y[i], reach);
        tally?.addIndices(i, gridHits, hits);
        total += hits;
      }
      return total;
    },
  };
}

/** The grid that answers the probes fastest: once built, or counting a rebuild for each batch. */
export function tunedGrid(points: Points, probes: Probes, use: 'static' | 'rebuilt'): FlatGrid {
  const variants = FlatGrid.shapesFor(points, probes.reach).map((shape) => {
    const grid = new FlatGrid(points, shape);
    const queries = gridWithin(grid, probes);
    const run = (): unknown => {
      if (use === 'rebuilt') grid.rebuild(points);
      return queries.run();
    };
    return { name: grid.name, grid, run, prepare: () => use === 'static' && grid.rebuild(points) };
  });
  const { grid } = tune(variants);
  grid.rebuild(points);
  return grid;
}
