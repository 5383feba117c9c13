import { type Observer, type UpdateBatch, World } from 'hinterland';
import { Random } from './random.js';
import { FIREFLY, FOX, PLAYER, SHEEP, SIGHT, TREE } from './rules.js';
import { add, type Vector, withLength } from './vector.js';

/** Speeds are in units a tick. */
const SPECIES = {
  sheep: { category: SHEEP, radius: 9, speed: 0.5, share: 0.3 },
  fox: { category: FOX, radius: 8, speed: 1.8, share: 0.1 },
  firefly: { category: FIREFLY, radius: 2, speed: 1.2, share: 0.6 },
};
const WALKER = { category: PLAYER, radius: 10, speed: 8 };
const AREA_PER_NPC = 1500;
const TICKS_BETWEEN_TURNS = 40;

const MOTION = ['x', 'y', 'vx', 'vy', 'speed'] as const;
type Walkers = UpdateBatch<(typeof MOTION)[number]>;

/** The game that the servers run: animals wander, and players catch fireflies. It knows nothing of networks. */
export class Meadow {
  readonly world: World;
  readonly trees;
  readonly npcs;
  readonly players;

  /** The meadow reaches this far from the origin along each axis. */
  readonly reach: number;

  private tick = 0;
  private readonly catchers;
  private readonly fireflies;
  private readonly random = new Random(1);

  /** A shard brings its own world, which is left empty. */
  constructor(npcCount: number, shardWorld?: World) {
    const world = shardWorld ?? new World({ cellSize: 256 });
    const motion = { vx: 'f32', vy: 'f32', speed: 'f32' } as const;
    this.world = world;
    this.trees = world.table('tree', { shape: 'circle', replicate: ['category'] });
    this.npcs = world.table('npc', { shape: 'circle', fields: motion, replicate: ['category'] });
    this.players = world.table('player', {
      shape: 'circle',
      fields: { ...motion, caught: 'u32' },
      replicate: ['category', 'caught'],
    });
    // `owned` matters only in a shard, which must not write to its neighbours' entities.
    this.catchers = world.query({ any: PLAYER, owned: true });
    this.fireflies = world.query({ any: FIREFLY, owned: true });
    this.reach = Math.sqrt(npcCount * AREA_PER_NPC) / 2;
    if (shardWorld === undefined) this.populate(npcCount);
  }

  populate(npcCount: number): void {
    for (const species of Object.values(SPECIES)) this.release(species, Math.round(npcCount * species.share));
    for (let groves = npcCount / 40; groves > 0; groves--) this.plantGrove();
  }

  spawnPlayer(): number {
    return this.players.spawn({ ...WALKER, ...this.random.offset(60) });
  }

  /** A new player near the origin, and the observer that looks through its eyes. */
  join(): { id: number; observer: Observer } {
    const id = this.spawnPlayer();
    return { id, observer: this.world.observe({ follow: id, ...SIGHT }) };
  }

  /** A client chooses only its direction. The speed is the server's. */
  steer(id: number, heading: Vector): void {
    const { x: vx, y: vy } = withLength(heading, 1);
    this.players.set(id, { vx, vy });
  }

  /** Every NPC moves at every tick, seen or not. */
  step(): void {
    this.tick++;
    this.npcs.update(MOTION, (batch) => {
      this.turn(batch);
      this.advance(batch);
    });
    this.players.update(MOTION, (batch) => this.advance(batch));
    this.catchers.pairs((player, firefly) => this.catchFirefly(player, firefly), this.fireflies);
    this.world.tick();
  }

  /** A few of a batch of NPCs pick a new direction. */
  private turn({ count, id, vx, vy }: Walkers): void {
    for (let i = 0; i < count; i++) {
      if ((id[i] + this.tick) % TICKS_BETWEEN_TURNS !== 0) continue;
      vx[i] = this.random.between(-1, 1);
      vy[i] = this.random.between(-1, 1);
    }
  }

  private advance({ count, x, y, vx, vy, speed }: Walkers): void {
    for (let i = 0; i < count; i++) {
      x[i] = within(this.reach, x[i] + vx[i] * speed[i]);
      y[i] = within(this.reach, y[i] + vy[i] * speed[i]);
    }
  }

  /** A handler of `pairs` may despawn and spawn: a firefly that two players touch is caught once. */
  private catchFirefly(player: number, firefly: number): void {
    this.world.despawn(firefly);
    this.players.set(player, 'caught', (this.players.get(player, 'caught') ?? 0) + 1);
    this.release(SPECIES.firefly, 1);
  }

  private release({ category, radius, speed }: typeof SPECIES.sheep, count: number): void {
    const column = (reach: number) => Float64Array.from({ length: count }, () => this.random.between(-reach, reach));
    const [x, y] = [column(this.reach), column(this.reach)];
    this.npcs.spawnMany({ category, radius, speed, x, y, vx: column(1), vy: column(1) });
  }

  private plantGrove(): void {
    const { random } = this;
    const centre = random.offset(this.reach);
    for (let count = random.between(2, 9); count > 0; count--)
      this.trees.spawn({ category: TREE, radius: random.between(11, 22), ...add(centre, random.offset(45)) });
  }
}

const within = (reach: number, value: number): number => Math.max(-reach, Math.min(value, reach));
