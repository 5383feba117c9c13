import { World } from 'hinterland';
import { Random } from '../common/random.js';
import { type Board, declareBoard } from './board.js';
import { breach, bury, fly, march, type Pass, type Score, sendWave, shoot, steer, strike } from './passes.js';
import { LIVES, TOWERS, WALLS } from './rules.js';

/** In the order in which they run. A pass's name picks its random numbers. */
const PASSES: Record<string, Pass> = { sendWave, march, breach, shoot, steer, fly, strike, bury };

const OPENING_SCORE: Score = { tick: 0, lives: LIVES, shots: 0, bounces: 0, hits: 0, splashed: 0, kills: 0, splits: 0 };

/** One game. Whatever changes is in `world`, as entities or `meta`, so restoring the world rewinds the game. */
export class Game {
  readonly world: World;
  readonly board: Board;
  private readonly random: Random;

  constructor(seed: number, world = new World({ cellSize: 32 })) {
    this.world = world;
    this.board = declareBoard(world);
    this.random = new Random(seed);
    for (const wall of WALLS) this.board.walls.spawn(wall);
    for (const tower of TOWERS) this.board.towers.spawn(tower);
  }

  get score(): Score {
    return this.world.meta.get<Score>('score') ?? { ...OPENING_SCORE };
  }

  /** Plays one tick. */
  step(): void {
    const { world, board, score } = this;
    // `this.random` is only ever forked, so a pass's numbers depend on the seed, the tick and its name alone.
    const random = this.random.fork(score.tick);
    for (const [name, pass] of Object.entries(PASSES)) {
      pass(board, score, random.fork(name));
      world.commands.flush();
    }
    world.meta.set('score', { ...score, tick: score.tick + 1 });
    world.tick();
  }
}
