import { saveLookupsIn } from '../lookups/lookup.js';
import type { Checkpoints } from './checkpoints.js';
import { ColdRegions } from './cold-regions.js';
import { NOWHERE } from './format/id-changes.js';
import type { Evictor } from './paging/evictor.js';
import { RegionEviction } from './region-eviction.js';
import type { SavedWorld } from './saved-world.js';

/** Look-ups cache this share of the memory budget, besides what the regions take. */
const SHARE_FOR_LOOKUPS = 1 / 4;

/** Makes the store of a saved world persistent: it loads, evicts and reports its writes from now on. */
export function attachToStore(saved: SavedWorld, checkpoints: Checkpoints, memoryBudget: number): Evictor {
  const { store, regions } = saved;
  const coldRegions = new ColdRegions(saved);
  const eviction = new RegionEviction(saved, checkpoints, memoryBudget);
  store.makePersistent(coldRegions, eviction);
  store.heap.adviceWhenFull = '. Regions that were written stay in memory until `await world.checkpoint()`';
  saveLookupsIn(store, saved.lookups);
  saved.lookups.cacheBytes = memoryBudget * SHARE_FOR_LOOKUPS;
  saved.log.memoryBudget = memoryBudget;
  store.directory.loadCold = (id) => coldRegions.loadEntity(id);
  store.ids.beforeIssuing = (end) => checkpoints.beforeIssuing(end);
  store.commits.runAdvance = (call, write) => saved.log.runAdvance(call, write);
  store.commits.listeners.push({
    beforeQueueing: () => checkpoints.beforeWrite(),
    beforeWrite() {
      checkpoints.beforeWrite();
      eviction.evictor.endLoans();
    },
    clusterWritten(cluster) {
      if (regions.isNoted(cluster) && !saved.log.isListingWrites) return;
      if (store.tableOf(cluster).schema.persist) saved.log.noteWrite(regions.noteWrite(cluster));
    },
    spaceDeclared: (space) => saved.spaces.noteChange(space),
    despawned(table, id) {
      // An undone spawn was never saved, and its id may return to a cold entity of a space whose drop is undone next.
      if (!table.schema.persist || store.isUndoing) return;
      saved.log.noteDespawn(id);
      if (id < saved.head.nextId) saved.ids.changes.note(id, NOWHERE);
    },
  });
  return eviction.evictor;
}
