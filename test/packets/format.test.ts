import { World } from 'hinterland';
import { Replica } from 'hinterland/replica';
import { expect, test } from 'vitest';

/** Header, records and checksum of five packets, as docs/packets.md lays them out. libxxhash gives the same checksums. */
const VERSION_1 = [
  '484c010100000000 0200036e70637b14ae47e17a843f020204017800017900067261646975730002687001 030100c901c80101ac02 000000 c1dc09a5',
  '484c010001000000 8003fd00c8d09c2f01000000 a5624b6e',
  '484c010002000000 05010807 d22eda43',
  '484c010003000000 0401 0000 d150e36e',
  '484c010004000000 14d0d3dd',
].map((packet) => packet.replaceAll(' ', ''));

test('a replica reads version 1 of the format', () => {
  const replica = new Replica();
  const states = VERSION_1.map((packet) => {
    replica.apply(Buffer.from(packet, 'hex'));
    return structuredClone(replica.get(1));
  });
  const npc = { id: 1, x: 1, y: -1, radius: 0, hp: 300 };
  expect(states).toEqual([npc, { ...npc, x: 2 }, { ...npc, x: 2, hp: 7 }, undefined, undefined]);
});

test('encode writes version 1 of the format', () => {
  const world = new World();
  const npcs = world.table('npc', { shape: 'circle', fields: { hp: 'u16' }, replicate: ['hp'] });
  const observer = world.observe({ x: 0, y: 0, radius: 10 });
  const ticks = [
    () => npcs.spawn({ x: 1, y: -1, hp: 300 }),
    () => world.move(1, 2, -1),
    () => npcs.set(1, 'hp', 7),
    () => world.despawn(1),
    () => world.tick(),
  ];
  const packets = ticks.map((write) => {
    write();
    return Buffer.from(observer.encode()).toString('hex');
  });
  expect(packets).toEqual(VERSION_1);
});
