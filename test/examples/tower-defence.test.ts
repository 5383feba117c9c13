import { spawnSync } from 'node:child_process';
import { World } from 'hinterland';
import { describe, expect, test } from 'vitest';
import { Random } from '../../docs/examples/common/random.js';
import { towards, withLength } from '../../docs/examples/common/vector.js';
import { Game } from '../../docs/examples/tower-defence/game.js';
import { bury, fly, type Pass, shoot, steer, strike } from '../../docs/examples/tower-defence/passes.js';
import { AIR, FIELD, GROUND, PROJECTILE, TOWERS } from '../../docs/examples/tower-defence/rules.js';

const [SLING, CANNON, SEEKER] = [0, 1, 2];

/** The score and every entity, after each tick. */
function record(game: Game, ticks = 500) {
  return Array.from({ length: ticks }, () => {
    game.step();
    return JSON.stringify([game.score, game.world.tables.map((table) => [...table].map((id) => table.get(id)))]);
  });
}

describe('a whole game', () => {
  const played = record(new Game(1));

  test('is the same, tick for tick, when played twice from one seed', () => {
    expect(record(new Game(1))).toEqual(played);
  });

  test('is the same in a world with another layout', () => {
    expect(record(new Game(1, new World({ cellSize: 5, repair: 0 })))).toEqual(played);
  });

  test('differs with another seed', () => {
    expect(record(new Game(2), 1)[0]).not.toBe(played[0]);
  });

  test('has bounces, splash, splits and breaches, and no projectile ever gets into or past a wall', () => {
    const game = new Game(3);
    const { projectiles, wallBodies } = game.board;
    const flying = game.world.query({ tables: [projectiles] });
    while (game.score.lives > 0) {
      game.step();
      flying.pairs((id, wall) => expect.unreachable(`projectile ${id} is in wall ${wall}`), wallBodies);
      expect(flying.box(0, 0, FIELD.width, FIELD.height).count()).toBe(projectiles.size);
    }
    const { bounces, splashed, splits, kills } = game.score;
    for (const count of [bounces, splashed, splits, kills]) expect(count).toBeGreaterThan(50);
    game.world.validate();
  });

  test('is played from the command line, which refuses a bad seed', () => {
    const main = 'docs/examples/tower-defence/main.ts';
    const play = (seed: string) => spawnSync(process.execPath, ['--import', 'tsx', main, seed], { encoding: 'utf8' });
    expect(play('7')).toMatchObject({ status: 0, stdout: expect.stringMatching(/seed 7 the keep fell at tick \d+/) });
    expect(play('seven')).toMatchObject({ status: 1, stderr: expect.stringContaining("got 'seven'") });
  });
});

describe('one pass', () => {
  function setUp() {
    const { world, board, score } = new Game(1);
    const launch = (weapon: number, values: object) =>
      board.projectiles.spawn({ x: 30, y: 30, radius: PROJECTILE.radius, expiresAt: 9, weapon, ...values });
    const run = (pass: Pass) => {
      pass(board, score, new Random(1));
      world.commands.flush();
    };
    return { ...board, launch, run };
  }

  test('a tower shoots at the nearest enemy on its layer, past a nearer one on another', () => {
    const { enemies, projectiles, run } = setUp();
    const { x, y } = TOWERS.filter(({ weapon }) => weapon === SEEKER)[0];
    const [, , near] = enemies.spawnMany({ x: [x - 2, x - 9, x - 5], y, category: [GROUND, AIR, AIR] });
    run(shoot);
    const seekers = [...projectiles].filter((id) => projectiles.get(id, 'weapon') === SEEKER);
    expect(seekers.map((id) => projectiles.get(id, 'target'))).toEqual([near]);
  });

  test('a guided projectile turns towards its target at the same speed, and an unguided one does not', () => {
    const { enemies, projectiles, launch, run } = setUp();
    const course = { vx: PROJECTILE.speed, target: enemies.spawn({ x: 30, y: 50 }) };
    const [guided, unguided] = [launch(SEEKER, course), launch(SLING, course)];
    run(steer);
    const { vx = 0, vy = 0 } = projectiles.get(guided) ?? {};
    expect(vy).toBeGreaterThan(0);
    expect(Math.hypot(vx, vy)).toBeCloseTo(PROJECTILE.speed);
    expect(projectiles.get(unguided, 'vy')).toBe(0);
  });

  test('a projectile bounces where its body meets the wall, and one with no direction is dropped', () => {
    const { projectiles, launch, run } = setUp();
    const [moving, still] = [launch(SLING, { y: 1.4, vx: 1.5, vy: -2 }), launch(SLING, {})];
    run(fly);
    expect(projectiles.get(moving)).toMatchObject({ x: expect.closeTo(30.75), y: expect.closeTo(0.4), vx: 1.5, vy: 2 });
    expect(projectiles.get(still)).toBeUndefined();
  });

  test('two shells strike the closest body, and splash the others on its layer by the distance to their centres', () => {
    const { enemies, projectiles, launch, run } = setUp();
    const ids = enemies.spawnMany({
      x: [32.25, 31, 34.5, 40, 30],
      y: 30,
      radius: [3, 1, 1, 5, 1],
      category: [GROUND, GROUND, GROUND, GROUND, AIR],
      hp: 100,
    });
    launch(CANNON, {});
    launch(CANNON, {});
    run(strike);
    expect(Array.from(ids, (id) => enemies.get(id, 'hp'))).toEqual([76, 68, 84, 100, 100]);
    expect(projectiles.size).toBe(0);
  });

  test('a dead enemy with a split left becomes two smaller ones with none', () => {
    const { enemies, run } = setUp();
    enemies.spawnMany({ x: 30, y: 30, radius: 2, hp: 0, splits: [1, 0] });
    run(bury);
    const shard = { radius: 1.4, splits: 0 };
    expect([...enemies].map((id) => enemies.get(id))).toMatchObject([shard, shard]);
  });
});

test('a fork depends on its label, and not on what its siblings drew', () => {
  const random = new Random(1);
  const first = random.fork('shoot').between(0, 1);
  expect(random.fork('bury').between(0, 1)).not.toBe(first);
  expect(random.fork('shoot').between(0, 1)).toBe(first);
});

test('a zero vector stays zero', () => {
  expect(withLength({ x: 0, y: 0 }, 5)).toEqual({ x: 0, y: 0 });
  expect(towards({ x: 3, y: 4 }, { x: 3, y: 4 }, 5)).toEqual({ x: 0, y: 0 });
});
