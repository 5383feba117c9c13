import { HinterlandError } from '../../base/errors.js';
import type { Surroundings } from '../../space/eviction.js';
import type { Store } from '../../store.js';
import type { Atlas } from '../format/atlas.js';
import { RegionRange } from './region-range.js';
import type { Regions } from './regions.js';

/** An observer's surroundings are loaded as they will be after this many more such steps, up to a region's width away. */
const STEPS_AHEAD = 16;
const MAX_REGIONS_AHEAD = 64;

/** Loads what a moving observer is about to see: at most one region in a call, to spread the cost. */
export function loadAhead(store: Store, regions: Regions, atlas: Atlas, before: Surroundings, now: Surroundings): void {
  const limit = store.arena.cellSize * 4;
  const lead = (step: number): number => Math.min(Math.max(step * STEPS_AHEAD, -limit), limit);
  const dx = lead(now.minX - before.minX);
  const dy = lead(now.minY - before.minY);
  if ((dx === 0 && dy === 0) || now.space !== before.space) return;
  const { space } = now;
  const ahead = { space, minX: now.minX + dx, minY: now.minY + dy, maxX: now.maxX + dx, maxY: now.maxY + dy };
  const range = new RegionRange(store, ahead);
  if (range.size > MAX_REGIONS_AHEAD || store.spaces.withId(space) === undefined) return;
  const { loads } = regions;
  try {
    if (regions.useAll(space, range.minX, range.minY, range.maxX, range.maxY)) return;
    range.forEach((x, y) => {
      const region = regions.grid.get(space, x, y);
      if (region !== undefined) region.usedAt = regions.loads;
      else if (regions.loads === loads && atlas.nodeAt(space, x, y, 1) !== 0) regions.require(space, x, y);
    });
  } catch (error) {
    // The poll that needs the region will report it.
    if (!(error instanceof HinterlandError)) throw error;
  }
}
