// Reads the column in which an export marks the parked entities.

import type { ShapeName } from '../../index.js';
import { checkSpaceName } from '../../world/space.js';
import { parseCell, tableNameOf } from './declarations.js';
import { PARKED_COLUMN, type Rows, type Source } from './source.js';

/** For each row, the name of the space that it returns to, or the empty string if it is not parked. */
export function readParked(source: Source, { names, cells, places }: Rows, shape: ShapeName): string[] {
  const index = names.indexOf(PARKED_COLUMN);
  return cells.map((row, at) =>
    parseCell(source, places[at], PARKED_COLUMN, () => {
      const space = tableNameOf(source, row[index]);
      if (space === '') return space;
      if (shape === 'none') throw new Error('an entity with no position cannot be parked');
      checkSpaceName(space);
      return space;
    }),
  );
}
