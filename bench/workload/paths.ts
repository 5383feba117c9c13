// Motion for the packet benchmarks, as a position at each tick: made up, or read from a recording.
import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { Random } from './random.js';
import { SPEED, TICK_SECONDS } from './settings.js';

export type Place = readonly [x: number, y: number, z: number];

export interface Recording {
  is3D: boolean;
  /** For each tick, where each entity that exists then is. */
  frames: Map<number, Place>[];
}

/** How far from its home an NPC picks its next waypoint, on each axis. */
const WANDER = 15;
const HOMES_WIDTH = 100;

/** NPCs that walk straight from one waypoint to the next, each at its own speed. */
export function walkWaypoints(count: number, ticks: number): Recording {
  const random = new Random(count);
  const frames = Array.from({ length: ticks }, () => new Map<number, Place>());
  for (let id = 0; id < count; id++) {
    const home = [random.next() * HOMES_WIDTH, random.next() * HOMES_WIDTH];
    const pick = (): number[] => home.map((value) => value + random.within({ min: -WANDER, max: WANDER }));
    const stride = random.within(SPEED) * TICK_SECONDS;
    let [x, y] = pick();
    let goal = pick();
    for (const frame of frames) {
      const share = Math.min(stride / Math.hypot(goal[0] - x, goal[1] - y), 1);
      x += (goal[0] - x) * share;
      y += (goal[1] - y) * share;
      if (share === 1) goal = pick();
      frame.set(id, [x, y, 0]);
    }
  }
  return { is3D: false, frames };
}

export function readTrace(path: string): Recording {
  const rows = parse<Record<string, number>>(readFileSync(path), { columns: true, skip_empty_lines: true, cast: true });
  const isRow = ({ tick, id, x, y, z = 0 }: Record<string, number>): boolean =>
    Number.isInteger(tick) && Number.isFinite(id + x + y + z);
  if (rows.length === 0 || !rows.every(isRow)) throw new Error(`${path} must hold rows of tick,id,x,y and maybe z.`);
  const frames: Map<number, Place>[] = [];
  for (const { tick, id, x, y, z = 0 } of rows) {
    frames[tick] ??= new Map();
    frames[tick].set(id, [x, y, z]);
  }
  return { is3D: 'z' in rows[0], frames: frames.filter(Boolean) };
}
