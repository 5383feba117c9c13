// The demo's game: everyone roams a square around their home, and each player has an observer.

import { type Observer, type Table, World } from '../../index.js';
import type { SpawnPoints } from './spawn-points.js';

export const VIEW_RADIUS = 95;
const LEAVE_RADIUS = 105;
const TICK_SECONDS = 0.05;
const NPC_SPEED = 2;
const PLAYER_SPEED = 6;
const PLAYER_WANDER = 200;

/** `dx` and `dy` say how far it is from home. */
const ROAMER = { shape: 'circle', fields: { vx: 'f32', vy: 'f32', dx: 'f32', dy: 'f32', wander: 'f32' } } as const;
type Roamers = Table<typeof ROAMER>;
type Homes = Omit<SpawnPoints, 'description'>;

/** Moves a batch along one axis, turning back at the edge of each square. */
function roam(
  count: number,
  position: Float64Array,
  speed: Float64Array,
  offset: Float64Array,
  wander: Float64Array,
): void {
  for (let row = 0; row < count; row++) {
    const step = speed[row] * TICK_SECONDS;
    if (Math.abs(offset[row] + step) > wander[row]) speed[row] = -speed[row];
    else {
      position[row] += step;
      offset[row] += step;
    }
  }
}

export class Game {
  readonly world = new World();
  /** The total number of entities in the players' views. */
  inView = 0;
  /** Enters, leaves and changes reported so far. */
  events = 0;
  private readonly npcs: Roamers = this.world.table('npc', ROAMER);
  private readonly players: Roamers = this.world.table('player', ROAMER);
  private readonly observers: Observer[] = [];

  constructor(private readonly random: () => number) {}

  /** Returns how long the world took to load them, in milliseconds. */
  addNpcs(homes: Homes): number {
    const columns = this.columnsOf(homes, NPC_SPEED);
    const start = performance.now();
    this.npcs.spawnMany(columns);
    return performance.now() - start;
  }

  /** Players start where the NPCs are. */
  addPlayers(count: number, npcHomes: Homes): void {
    const rows = new Float64Array(count).map(() => Math.floor(this.random() * npcHomes.x.length));
    const x = rows.map((row) => npcHomes.x[row]);
    const y = rows.map((row) => npcHomes.y[row]);
    for (const id of this.players.spawnMany(this.columnsOf({ x, y, wander: rows.fill(PLAYER_WANDER) }, PLAYER_SPEED))) {
      this.observers.push(this.world.observe({ follow: id, radius: VIEW_RADIUS, leaveRadius: LEAVE_RADIUS }));
    }
  }

  move(): void {
    for (const table of [this.npcs, this.players]) {
      table.update(['x', 'y', 'vx', 'vy', 'dx', 'dy', 'wander'], ({ count, x, y, vx, vy, dx, dy, wander }) => {
        roam(count, x, vx, dx, wander);
        roam(count, y, vy, dy, wander);
      });
    }
    this.world.tick();
  }

  look(): void {
    for (const observer of this.observers) observer.poll(this.countEvents);
  }

  private readonly countEvents = ({
    entered,
    left,
    changed,
  }: Record<'entered' | 'left' | 'changed', Float64Array>): void => {
    this.inView += entered.length - left.length;
    this.events += entered.length + left.length + changed.length;
  };

  private columnsOf({ x, y, wander }: Homes, speed: number): Parameters<Roamers['spawnMany']>[0] {
    const headings = wander.map(() => this.random() * 2 * Math.PI);
    const along = (axis: (angle: number) => number): Float32Array =>
      new Float32Array(headings).map((heading, row) => (wander[row] > 0 ? axis(heading) * speed : 0));
    return { x, y, radius: 0.5, wander: new Float32Array(wander), vx: along(Math.cos), vy: along(Math.sin) };
  }
}
