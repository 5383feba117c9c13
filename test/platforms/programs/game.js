// A short game that uses most of the in-memory engine. It must give the same result on every platform.

import { World } from 'hinterland';
import { Replica } from 'hinterland/replica';

function errorOf(call) {
  try {
    call();
  } catch ({ code, message }) {
    return { code, message };
  }
}

export function play() {
  const world = new World({ cellSize: 64 });
  const fields = { vx: 'f32', vy: 'f32', name: 'string', gear: 'bytes' };
  const npcs = world.table('npc', { shape: 'circle', fields, unique: ['name'], history: 4, replicate: ['name'] });
  // Enough of them to grow the memory several times.
  for (let at = 0; at < 20_000; at++) {
    const [x, y] = [(at * 7919) % 2003, (at * 104_729) % 1999];
    npcs.spawn({ x, y, radius: at % 3, vx: (at % 7) / 3 - 1, vy: (at % 5) / 7, name: `竜\ud800${at}` });
  }
  const observer = world.observe({ x: 1000, y: 1000, radius: 60 });
  const replica = new Replica();
  const hashes = [];
  for (let tick = 0; tick < 5; tick++) {
    npcs.advance({ x: 'vx', y: 'vy' }, 0.5);
    world.transaction(() => {
      npcs.set(tick + 1, 'gear', Uint8Array.of(tick, 255));
      world.meta.set(`tick ${tick}`, { gold: 2n ** 70n, bytes: Uint8Array.of(1), list: [null, 'é'] });
    });
    world.tick();
    replica.apply(observer.encode());
    hashes.push(world.hash());
  }
  const snapshot = world.snapshot();
  npcs.clear();
  world.restore(snapshot);
  world.validate();
  const query = world.query();
  let pairs = 0;
  query.pairs(() => void pairs++);
  const result = {
    hashes: [...hashes, world.hash()],
    pairs,
    nearest: query.nearest(500, 500, 5).toArray(),
    ray: query.ray(0, 0, 1, 1, 500).toArray(),
    past: query
      .at(world.ticks - 2)
      .circle(700, 700, 30)
      .toArray(),
    found: npcs.find('name', '竜\ud80077'),
    seen: [...replica].map(({ name }) => name).sort(),
    refusal: errorOf(() => npcs.spawn({ x: { a: [1] }, y: 0 })),
  };
  world.dispose();
  return result;
}
