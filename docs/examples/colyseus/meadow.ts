import { type Observer, World } from 'hinterland';
import { Random } from '../common/random.js';
import { PLAYER, SIGHT } from '../common/rules.js';
import { type Vector, within, withLength } from '../common/vector.js';
import { Wildlife } from '../common/wildlife.js';

const WALKER = { category: PLAYER, radius: 10, speed: 8 };
const AREA_PER_NPC = 1500;

/** The room's game: animals wander, and players catch fireflies. It knows nothing of networks. */
export class Meadow {
  readonly world = new World({ cellSize: 256 });
  readonly players = this.world.table('player', {
    shape: 'circle',
    fields: { vx: 'f32', vy: 'f32', speed: 'f32', caught: 'u32' },
  });
  readonly wildlife: Wildlife;
  private readonly reach: number;
  private readonly random = new Random(2);

  constructor(npcCount: number) {
    this.reach = Math.sqrt(npcCount * AREA_PER_NPC) / 2;
    this.wildlife = new Wildlife(this.world, this.reach);
    this.wildlife.release(npcCount);
    this.wildlife.plantGroves(npcCount / 40);
  }

  /** A new player near the origin, and the observer that looks through its eyes. */
  join(): { id: number; observer: Observer } {
    const id = this.players.spawn({ ...WALKER, ...this.random.offset(60) });
    return { id, observer: this.world.observe({ follow: id, ...SIGHT }) };
  }

  /** A client chooses only its direction. The speed is the server's. */
  steer(id: number, heading: Vector): void {
    const { x: vx, y: vy } = withLength(heading, 1);
    this.players.set(id, { vx, vy });
  }

  step(): void {
    const { players, wildlife, reach } = this;
    wildlife.wander();
    players.update(['x', 'y', 'vx', 'vy', 'speed'], ({ count, x, y, vx, vy, speed }) => {
      for (let i = 0; i < count; i++) {
        x[i] = within(reach, x[i] + vx[i] * speed[i]);
        y[i] = within(reach, y[i] + vy[i] * speed[i]);
      }
    });
    wildlife.catchFireflies((id) => players.set(id, 'caught', (players.get(id, 'caught') ?? 0) + 1));
    this.world.tick();
  }
}
