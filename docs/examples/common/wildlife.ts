import type { World } from 'hinterland';
import { Random } from './random.js';
import { ANIMAL, FIREFLY, FOX, PLANT, PLAYER, SHEEP, TREE } from './rules.js';
import { add, within } from './vector.js';

/** Speeds are in units a tick. */
const SPECIES = {
  sheep: { category: SHEEP, radius: 9, speed: 0.5, share: 0.3 },
  fox: { category: FOX, radius: 8, speed: 1.8, share: 0.1 },
  firefly: { category: FIREFLY, radius: 2, speed: 1.2, share: 0.6 },
};
const TICKS_BETWEEN_TURNS = 40;

/** Trees, and animals that wander up to `reach` from the origin along each axis. */
export class Wildlife {
  readonly trees;
  readonly npcs;
  private readonly catchers;
  private readonly fireflies;
  private readonly random = new Random(1);

  constructor(
    private readonly world: World,
    private readonly reach: number,
  ) {
    this.trees = world.table('tree', PLANT);
    this.npcs = world.table('npc', ANIMAL);
    // In a realm, `owned` leaves out the neighbours' entities, which this process may not write.
    this.catchers = world.query({ any: PLAYER, owned: true });
    this.fireflies = world.query({ any: FIREFLY, owned: true });
  }

  plantGroves(count: number): void {
    const { random } = this;
    for (let groves = count; groves > 0; groves--) {
      const centre = random.offset(this.reach);
      for (let trees = random.between(2, 9); trees > 0; trees--)
        this.trees.spawn({ category: TREE, radius: random.between(11, 22), ...add(centre, random.offset(45)) });
    }
  }

  /** Spreads animals over a strip of the meadow, or over all of it. */
  release(count: number, minX = -this.reach, maxX = this.reach): void {
    for (const { share, ...species } of Object.values(SPECIES)) {
      const column = (min: number, max: number) =>
        Float64Array.from({ length: Math.round(count * share) }, () => this.random.between(min, max));
      const [x, y] = [column(minX, maxX), column(-this.reach, this.reach)];
      this.npcs.spawnMany({ ...species, x, y, vx: column(-1, 1), vy: column(-1, 1) });
    }
  }

  /** Every animal moves at every tick, seen or not, and a few pick a new direction. */
  wander(): void {
    const { random, reach } = this;
    const { ticks } = this.world;
    this.npcs.update(['x', 'y', 'vx', 'vy', 'speed'], ({ count, id, x, y, vx, vy, speed }) => {
      for (let i = 0; i < count; i++) {
        // Ids come as f64, whose remainder is ten times slower than an integer's.
        if (((id[i] + ticks) | 0) % TICKS_BETWEEN_TURNS === 0) {
          vx[i] = random.between(-1, 1);
          vy[i] = random.between(-1, 1);
        }
        x[i] = within(reach, x[i] + vx[i] * speed[i]);
        y[i] = within(reach, y[i] + vy[i] * speed[i]);
      }
    });
  }

  /** A handler of `pairs` may despawn and spawn: a firefly that two players touch is caught once. */
  catchFireflies(onCatch: (player: number) => void): void {
    const { share, ...species } = SPECIES.firefly;
    this.catchers.pairs((player, firefly) => {
      this.world.despawn(firefly);
      this.npcs.spawn({ ...species, ...this.random.offset(this.reach) });
      onCatch(player);
    }, this.fireflies);
  }
}
