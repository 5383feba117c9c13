// One simulated process: a real persistent world whose checkpoints start and end when the seed says.

import { openWorld, type PersistentWorld } from 'hinterland/lmdb';
import { joinRealm, type Shard, type Transport } from 'hinterland/shards';
import type { Random } from '../../support/random.js';
import { BORDER, CELL_SIZE, Game, type Payment } from './game.js';

export interface Surroundings {
  readonly random: Random;
  readonly width: number;
  /** Checkpoints that are due to start. The simulation runs them one by one, with its clock stopped. */
  readonly dueCheckpoints: (() => Promise<void>)[];
  fail(error: unknown): void;
}

/** What a call may throw when its shard crashes, is cut off or is alone. */
const EXPECTED = ['CLOSED', 'REALM_UNAVAILABLE'];

export class Node {
  game: Game | undefined;
  shard: Shard<Payment> | undefined;
  /** How many of its calls have not ended. */
  busy = 0;
  pausedFor = 0;
  private world: PersistentWorld | undefined;

  constructor(
    readonly name: string,
    private readonly path: string,
    private readonly transport: Transport,
    private readonly around: Surroundings,
  ) {}

  /** Opens the world if need be, and starts to join. */
  async start(): Promise<void> {
    if (this.shard !== undefined || this.busy > 0) return;
    const { name, transport, around } = this;
    const world = this.world ?? (await this.open());
    const { callbacks } = this.game as Game;
    const saving = { saveEvery: around.random.integer(1, 3), saveBudget: around.random.pick([0.1, Infinity]) };
    this.run(async () => {
      const shard = await joinRealm(world, { realm: 'test', name, transport, border: BORDER, ...saving, ...callbacks });
      if (this.world === world) this.shard = shard;
    });
  }

  async crash(): Promise<void> {
    const { world } = this;
    this.world = this.game = this.shard = undefined;
    await world?.close({ save: false });
  }

  leave(): Promise<void> | undefined {
    const { shard } = this;
    this.shard = undefined;
    return shard?.leave();
  }

  run(call: () => Promise<unknown> | undefined): void {
    this.busy++;
    Promise.resolve(call())
      .catch((error) => EXPECTED.includes(error.code) || this.around.fail(error))
      .finally(() => this.busy--);
  }

  private async open(): Promise<PersistentWorld> {
    const { random, width, dueCheckpoints } = this.around;
    const memoryBudget = random.pick([0, 2 ** 26]);
    const world = await openWorld(this.path, { cellSize: CELL_SIZE, checkpointInterval: Infinity, memoryBudget });
    const checkpoint = world.checkpoint.bind(world);
    const later = (work: () => void) => setTimeout(work, random.chance(0.1) ? random.integer(20, 150) : 5);
    world.checkpoint = (...given: []) =>
      new Promise((resolve, reject) =>
        later(() => dueCheckpoints.push(() => checkpoint(...given).then(() => void later(resolve), reject))),
      );
    this.world = world;
    this.game = new Game(world, this.name, width);
    return world;
  }
}
