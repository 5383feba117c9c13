// Most writes only move an entity, so packets and ghosts compare only coordinates unless they are told otherwise. Every
// write that changes anything else must be noted here, unless it stamps the lane as arrived.

import { noteFieldWrite } from '../entities/field-writes.js';
import { countRareWrite } from '../entities/rare-writes.js';
import { ALL_COLUMNS, type Column } from '../schema/archetype.js';
import type { Store } from '../store.js';

/** For a field, the category or a radius. */
export function noteColumnWrite({ arena, clock, realm }: Store, cluster: number, column: Column): void {
  if (column.isPublicField) noteFieldWrite(arena, clock, cluster);
  realm?.columnsWritten(cluster, column.bit);
}

/** For what comparing numbers would not reveal: a load from disk, a teleport, or a new string or bytes. */
export function noteRareWrite({ arena, realm }: Store, cluster: number): void {
  countRareWrite(arena.i32, cluster);
  realm?.columnsWritten(cluster, ALL_COLUMNS);
}
