// Compiled, never run. The compiler fails both on an error and on an expected error that does not happen.
import { World } from 'hinterland';
import { Replica, type Replicated } from 'hinterland/replica';

const PLAYER = {
  shape: 'sphere',
  fields: { hp: 'u16', mana: 'u16', name: 'string', yaw: 'f32', pin: 'u32' },
  replicate: { hp: 'all', yaw: { to: 'all', step: 0.025 }, mana: 'group', name: 'owner', category: 'all' },
} as const;
const DOOR = { shape: 'box', fields: { isOpen: 'bool', key: 'entity' }, replicate: ['isOpen'] } as const;

const world = new World();
const players = world.table('player', PLAYER);
world.table('inline', { shape: 'circle', fields: { hp: 'u8' }, replicate: { hp: { to: 'owner', step: 2 } } });
// @ts-expect-error There is no such field.
world.table('bad', { shape: 'circle', fields: { hp: 'u8' }, replicate: { mana: 'all' } });
// @ts-expect-error There is no such audience.
world.table('bad', { shape: 'circle', fields: { hp: 'u8' }, replicate: { hp: 'friends' } });
world.commands.set(players, 1, 'hp', 5);
// @ts-expect-error hp is a number.
world.commands.set(players, 1, { hp: 'full' });

const view = world.observe({ follow: 1, radius: 95, owns: [1], rates: [{ beyond: 30, every: 2 }], maxBytes: 1200 });
world.emit({ to: view }, 'say', { text: 'hello' });
// @ts-expect-error A place needs a radius.
world.emit({ x: 0, y: 0 }, 'boom');
export const packets: Uint8Array[] = world.encode([view]);

const single = new Replica<{ player: typeof PLAYER }>({
  onChange(entity, table, { previous, teleported }) {
    const values: [number, 'player', number | undefined, boolean] = [entity.hp, table, previous.x, teleported];
    return values;
  },
  onLeave: (_entity, _table, reason) => reason satisfies 'despawned' | 'unseen',
});
for (const player of single) {
  const open: number[] = [player.id, player.x, player.z, player.radius, player.hp, player.yaw, player.category];
  const name: string | undefined = player.name;
  // @ts-expect-error A private field may be absent.
  open.push(player.mana, name?.length ?? 0);
  // @ts-expect-error It is not replicated.
  player.pin;
}
export const { x, y, z } = single.sample(1, single.tick - 1.5);

const both = new Replica<{ player: typeof PLAYER; door: typeof DOOR }>();
export const door: Replicated<typeof DOOR> | undefined = both.get(1, 'door');
export const isOpen: boolean | undefined = both.get(1)?.isOpen;
// @ts-expect-error There is no such table.
both.get(1, 'window');
// @ts-expect-error A door has no hp.
both.get(1, 'door')?.hp;

interface Monster {
  id: number;
  hp: number;
}
export const monster: Monster | undefined = new Replica<Monster>({ onEnter: ({ hp }) => hp + 1 }).get(1);
export const inferred: Monster | undefined = new Replica({ onEnter: (entity: Monster) => entity.hp }).get(1);
export const untypedX: number | undefined = new Replica().get(1)?.x;
