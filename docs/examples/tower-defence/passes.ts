// A pass reads the world as the pass before left it, and queues commands, which the game flushes when it returns.
// So what one entity does in a pass, no other sees until the next.

import type { Entity, Schema, Table } from 'hinterland';
import type { Random } from '../common/random.js';
import { add, reflect, scale, towards, type Vector, withLength } from '../common/vector.js';
import type { Board } from './board.js';
import { AIR, ENEMIES, FIELD, GROUND, KEEP, PROJECTILE, SHARD, WAVE_INTERVAL, WEAPONS } from './rules.js';

/** What has happened so far. */
export interface Score {
  tick: number;
  lives: number;
  shots: number;
  bounces: number;
  hits: number;
  /** Enemies hurt by a projectile that struck another. */
  splashed: number;
  kills: number;
  splits: number;
}

export type Pass = (board: Board, score: Score, random: Random) => void;

/** Each wave is one enemy larger than the last. */
export const sendWave: Pass = ({ commands, enemies }, { tick }, random) => {
  if (tick % WAVE_INTERVAL !== 0) return;
  for (let count = 3 + tick / WAVE_INTERVAL; count > 0; count--) {
    const place = { x: random.between(3, 15), y: random.between(18, FIELD.height - 18) };
    commands.spawn(enemies, { ...random.pick(ENEMIES), ...place });
  }
};

/** No enemy's step depends on another's, so this pass alone writes in place, through the bulk path. */
export const march: Pass = ({ enemies }) => {
  enemies.update(['x', 'y', 'speed'], ({ count, x, y, speed }) => {
    for (let i = 0; i < count; i++) {
      const step = towards({ x: x[i], y: y[i] }, KEEP, speed[i]);
      x[i] += step.x;
      y[i] += step.y;
    }
  });
};

/** An enemy that touches the keep takes a life. */
export const breach: Pass = ({ commands, enemyBodies }, score) => {
  for (const id of enemyBodies[GROUND | AIR].circle(KEEP.x, KEEP.y, KEEP.radius)) {
    commands.despawn(id);
    score.lives = Math.max(score.lives - 1, 0);
  }
};

/** A loaded tower shoots at the nearest enemy on its layers. */
export const shoot: Pass = ({ commands, towers, projectiles, enemyBodies }, score, random) => {
  for (const tower of entitiesOf(towers)) {
    if (score.tick < tower.readyAt) continue;
    const { layers, range, reload, spread } = WEAPONS[tower.weapon];
    const nearest = enemyBodies[layers].nearest(tower.x, tower.y, 1, range);
    if (!nearest.moveNext()) continue;

    const velocity = towards(tower, add(nearest.current, random.offset(spread)), PROJECTILE.speed);
    commands.spawn(projectiles, {
      x: tower.x,
      y: tower.y,
      radius: PROJECTILE.radius,
      vx: velocity.x,
      vy: velocity.y,
      weapon: tower.weapon,
      target: nearest.current.id,
      expiresAt: score.tick + PROJECTILE.lifetime,
    });
    commands.set(towers, tower.id, 'readyAt', score.tick + reload);
    score.shots++;
  }
};

/** A guided projectile turns towards its target. Ids are never reused, so a dead target is simply not found. */
export const steer: Pass = ({ commands, projectiles, enemies }) => {
  for (const projectile of entitiesOf(projectiles)) {
    const { steering } = WEAPONS[projectile.weapon];
    const target = enemies.get(projectile.target);
    if (steering === 0 || target === undefined) continue;
    const velocity = withLength(add(velocityOf(projectile), towards(projectile, target, steering)), PROJECTILE.speed);
    commands.set(projectiles, projectile.id, { vx: velocity.x, vy: velocity.y });
  }
};

/** How far from a wall a bounce leaves a projectile. Touching counts, so one left on the wall would hit it again. */
const CLEARANCE = 1e-6;

/** A projectile sweeps its body along its step, so it bounces off a wall however thin the wall or fast the flight. */
export const fly: Pass = ({ commands, projectiles, wallBodies }, score) => {
  for (const projectile of entitiesOf(projectiles)) {
    const { id, x, y, vx, vy, radius, expiresAt } = projectile;
    const velocity = velocityOf(projectile);
    // A ray needs a direction, and a projectile that has none would never arrive.
    if (score.tick >= expiresAt || (vx === 0 && vy === 0)) commands.despawn(id);
    else if (!wallBodies.ray(x, y, vx, vy, PROJECTILE.speed, radius).moveNext()) commands.move(id, x + vx, y + vy);
    else {
      const { distance, normalX, normalY } = wallBodies.current;
      const normal = { x: normalX, y: normalY };
      const contact = add(projectile, withLength(velocity, distance));
      const rebound = reflect(velocity, normal);
      commands.set(projectiles, id, { ...add(contact, scale(normal, CLEARANCE)), vx: rebound.x, vy: rebound.y });
      score.bounces++;
    }
  }
};

/** A projectile strikes the closest body that it overlaps. Its splash fades with the distance to each other centre. */
export const strike: Pass = ({ commands, projectiles, enemies, enemyBodies, enemyCentres }, score) => {
  // Damage is added up first: two commands that each set `hp` from the same reading would lose one of the blows.
  const wounds = new Map<number, number>();
  const wound = (id: number, damage: number) => wounds.set(id, (wounds.get(id) ?? 0) + damage);

  for (const { id, x, y, radius, weapon } of entitiesOf(projectiles)) {
    const { layers, damage, splash } = WEAPONS[weapon];
    const struck = enemyBodies[layers].circle(x, y, radius).closest();
    if (struck === undefined) continue;
    commands.despawn(id);
    wound(struck, damage);
    score.hits++;
    if (splash === 0) continue;

    const bystanders = enemyCentres[layers].circle(x, y, splash).except(struck);
    while (bystanders.moveNext()) {
      wound(bystanders.current.id, Math.ceil(damage * (1 - bystanders.current.distance / splash)));
      score.splashed++;
    }
  }

  for (const { id, hp } of entitiesOf(enemies)) commands.set(enemies, id, 'hp', hp - (wounds.get(id) ?? 0));
};

/** A dead enemy leaves the field, or splits in two. */
export const bury: Pass = ({ commands, enemies }, score, random) => {
  for (const { id, ...enemy } of entitiesOf(enemies)) {
    if (enemy.hp > 0) continue;
    commands.despawn(id);
    score.kills++;
    if (enemy.splits === 0) continue;

    const shard = { ...enemy, radius: enemy.radius * SHARD.shrink, hp: SHARD.hp, splits: enemy.splits - 1 };
    const apart = withLength(random.offset(1), enemy.radius);
    for (const side of [1, -1]) commands.spawn(enemies, { ...shard, ...add(enemy, scale(apart, side)) });
    score.splits++;
  }
};

const velocityOf = ({ vx, vy }: { vx: number; vy: number }): Vector => ({ x: vx, y: vy });

/** A copy of each entity of a table, by ascending id. */
function entitiesOf<S extends Schema>(table: Table<S>): Entity<S>[] {
  return [...table].flatMap((id) => table.get(id) ?? []);
}
