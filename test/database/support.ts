import type { World } from 'hinterland';

/** Runs some writes in a transaction that then fails. */
export function undone(world: World, write: () => unknown): void {
  const planned = new Error('planned');
  try {
    world.transaction(() => {
      write();
      throw planned;
    });
  } catch (error) {
    if (error !== planned) throw error;
  }
}

export const MEMBER = {
  shape: 'circle',
  fields: { name: 'string', badge: 'u32', spouse: 'entity', guild: 'u16', gold: 'u32' },
  unique: ['name', 'badge', 'spouse'],
  index: ['guild'],
} as const;

export const ITEM = {
  shape: 'none',
  fields: { kind: 'string', owner: 'entity', x: 'u8', wear: 'f32' },
  index: ['owner'],
  replicate: { kind: 'group', x: 'owner' },
} as const;
