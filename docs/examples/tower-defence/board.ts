import type { Cursor, World } from 'hinterland';
import { AIR, GROUND } from './rules.js';

/** The tables and cursors of a game. It holds no state of its own: that is all in the world. */
export type Board = ReturnType<typeof declareBoard>;

export function declareBoard(world: World) {
  const walls = world.table('wall', { shape: 'box' });
  const towers = world.table('tower', { shape: 'circle', fields: { weapon: 'u8', readyAt: 'u32' } });
  const enemies = world.table('enemy', { shape: 'circle', fields: { hp: 'i32', speed: 'f32', splits: 'u8' } });
  const projectiles = world.table('projectile', {
    shape: 'circle',
    fields: { vx: 'f64', vy: 'f64', weapon: 'u8', target: 'entity', expiresAt: 'u32' },
  });

  /** Cursors are made once and aimed many times: here, one for each mask of layers. */
  function byLayers(match: 'body' | 'center'): Record<number, Cursor<typeof enemies>> {
    const on = (layers: number) => world.query({ tables: [enemies], any: layers, match, order: 'id' });
    return { [GROUND]: on(GROUND), [AIR]: on(AIR), [GROUND | AIR]: on(GROUND | AIR) };
  }

  return {
    commands: world.commands,
    walls,
    towers,
    enemies,
    projectiles,
    wallBodies: world.query({ tables: [walls] }),
    enemyBodies: byLayers('body'),
    enemyCentres: byLayers('center'),
  };
}
