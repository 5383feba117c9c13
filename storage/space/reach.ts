// How far clusters' boxes reach out of their cells. One figure serves all the spaces of a world.

import { Global } from '../layout/globals.js';
import { REACH_CLASS_CELLS } from '../layout/grid.js';
import type { Arena } from '../memory/arena.js';

/** The furthest reach, in units of `cellSize`. A search widens its range by this. */
export function reachCells({ i32 }: Arena): number {
  return i32[Global.reachClass] * REACH_CLASS_CELLS;
}
