// Decides which ids the rows get. An id that the world has issued may still be in use when no entity has it: a
// game can keep it in `meta` or an `entity` field. So a file may bring such an id only with --keep-ids.

import type { PersistentWorld } from '../../lmdb.js';
import { refuseCell, refuseFile } from '../read/source.js';
import { MAX_CHOSEN_ID } from '../read/table-reader.js';
import type { CheckedFile, CheckOptions } from './check.js';
import { Renumbering } from './renumbering.js';

export interface IdPlan {
  /** The counter is raised to this before any row is loaded, so that no row is issued an id that a later row brings. */
  readonly nextId: number;
  readonly renumbering: Renumbering | undefined;
}

const SCRATCH_TABLE = 'hinterland import: id counter';

function refuseIssuedIds({ source, tables, idRanges }: CheckedFile, worldNextId: number): void {
  for (const { name, columns } of tables) {
    const range = columns.has('id') ? idRanges.get(name) : undefined;
    if (range === undefined || range.lowest >= worldNextId) continue;
    const problem = `the world may already have issued the id ${range.lowest}, since its next id is ${worldNextId}`;
    const advice = 'pass --new-ids to give the rows new ids, or --keep-ids if you know that theirs are free';
    refuseCell(source, range.placeOfLowest, 'id', `${problem}; ${advice}`);
  }
}

/** Ids in `meta` look like any other numbers, so they can be neither checked nor renumbered. */
function refuseIdsInMeta({ source, meta }: CheckedFile, worldNextId: number, options: CheckOptions): void {
  if (meta.rows === 0) return;
  if (options.newIds) refuseFile(source.path, 'its meta may hold ids, which --new-ids cannot change; add --skip-meta');
  if (worldNextId === 1 || options.keepIds) return;
  const advice = 'pass --skip-meta to leave it out, or --keep-ids if you know that its ids are free';
  refuseFile(source.path, `its meta may hold ids that the world has already issued; ${advice}`);
}

export function planIds(file: CheckedFile, worldNextId: number, options: CheckOptions): IdPlan {
  if (!options.keepIds) refuseIssuedIds(file, worldNextId);
  refuseIdsInMeta(file, worldNextId, options);
  const fileNextId = options.newIds ? 1 : (file.nextId ?? 1);
  if (fileNextId > Math.max(MAX_CHOSEN_ID + 1, worldNextId))
    refuseFile(file.source.path, 'its world has issued ids above 2^52, which cannot be imported; see --new-ids');
  const firstFree = file.tables
    .filter(({ columns }) => columns.has('id'))
    .reduce((id, { name }) => Math.max(id, (file.idRanges.get(name)?.highest ?? 0) + 1), fileNextId);
  const firstNew = Math.max(firstFree, worldNextId);
  const renumbering = Renumbering.isNeeded(file) ? new Renumbering(file, firstNew) : undefined;
  return { nextId: renumbering?.nextId ?? firstNew, renumbering };
}

/** An open world's counter moves only when an entity is spawned, so one is spawned in a table that is dropped again. */
export function raiseNextId(world: PersistentWorld, nextId: number): void {
  if (world.nextId >= nextId) return;
  world.table(SCRATCH_TABLE, { shape: 'circle', persist: false }).spawn({ id: nextId - 1, x: 0, y: 0 });
  world.dropTable(SCRATCH_TABLE);
}
