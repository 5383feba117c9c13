// A world of players with a field for each audience.
import { type ObserverOptions, World } from 'hinterland';
import { Replica } from 'hinterland/replica';

export const STEALTH = 0b10;

export const PLAYER = {
  shape: 'sphere',
  fields: { hp: 'u16', mana: 'u16', gold: 'u32', yaw: 'f32', diary: 'string' },
  replicate: { hp: 'all', yaw: { to: 'all', step: 0.025 }, mana: 'group', gold: 'owner', diary: 'owner' },
} as const;

/** A replica with a log of its leaves and events. */
export function createListener() {
  const log: unknown[][] = [];
  const replica = new Replica({
    onLeave: ({ id }, _, reason) => log.push([reason, id]),
    onEvent: (name, data) => log.push([name, data]),
    onEventsLost: (count) => log.push(['lost', count]),
  });
  return { replica, take: () => log.splice(0) };
}

export function createRealm(world: World = new World()) {
  const players = world.table('player', PLAYER);
  const spawn = (x: number, y = 0, values = {}) => players.spawn({ x, y, z: 0, ...values });
  function connect(options: ObserverOptions) {
    const observer = world.observe(options);
    const { replica, take } = createListener();
    function sync() {
      const packet = observer.encode();
      replica.apply(packet);
      return packet;
    }
    /** The leaves and events of the next packet. */
    const hear = () => sync() && take();
    return { observer, replica, sync, hear };
  }
  return { world, players, spawn, connect };
}
