// How far clusters' boxes reach out of their cells. One figure serves all the spaces of a world.

import { Global } from '../layout/globals.js';
import { REACH_CLASS_CELLS } from '../layout/grid.js';
import type { Arena } from '../memory/arena.js';

/** The furthest reach, in units of `cellSize`. A search widens its range by this. */
export function reachCells({ i32 }: Arena): number {
  return i32[Global.reachClass] * REACH_CLASS_CELLS;
}

/** Recounts a cluster under its new overhang, and returns its class. Class 0 needs no count. */
export function reclassifyReach({ i32 }: Arena, oldClass: number, overhangCells: number): number {
  const newClass = overhangCells > 0 ? Math.ceil(overhangCells / REACH_CLASS_CELLS) : 0;
  if (newClass === oldClass) return oldClass;
  if (oldClass > 0) i32[Global.reachCounts + oldClass]--;
  if (newClass > 0) i32[Global.reachCounts + newClass]++;
  let top = Math.max(i32[Global.reachClass], newClass);
  while (top > 0 && i32[Global.reachCounts + top] === 0) top--;
  i32[Global.reachClass] = top;
  return newClass;
}
