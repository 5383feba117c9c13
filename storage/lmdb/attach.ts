import type { Checkpoints } from './checkpoints.js';
import { ColdRegions } from './cold-regions.js';
import { NOWHERE } from './format/id-changes.js';
import type { Evictor } from './paging/evictor.js';
import { RegionEviction } from './region-eviction.js';
import type { SavedWorld } from './saved-world.js';

/** Makes the store of a saved world persistent: it loads, evicts and reports its writes from now on. */
export function attachToStore(saved: SavedWorld, checkpoints: Checkpoints, memoryBudget: number): Evictor {
  const { store, regions } = saved;
  const coldRegions = new ColdRegions(saved);
  const eviction = new RegionEviction(saved, checkpoints, memoryBudget);
  store.makePersistent(coldRegions, eviction);
  store.directory.loadCold = (id) => coldRegions.loadEntity(id);
  store.ids.beforeIssuing = (end) => checkpoints.beforeIssuing(end);
  store.commits.listeners.push({
    beforeQueueing: () => checkpoints.beforeWrite(),
    beforeWrite() {
      checkpoints.beforeWrite();
      eviction.evictor.endLoans();
    },
    clusterWritten(cluster) {
      if (store.tableOf(cluster).schema.persist) regions.touch(cluster);
    },
    spaceDeclared: (space) => saved.spaces.noteChange(space),
    despawned(table, id) {
      if (table.schema.persist && id < saved.head.nextId) saved.ids.changes.note(id, NOWHERE);
    },
  });
  return eviction.evictor;
}
