import { World } from 'hinterland';
import { Replica } from 'hinterland/replica';
import { expect, test } from 'vitest';
import { checksum } from '../../query/interest/wire/checksum.js';
import { expectError } from '../support/refusals.js';

/** Header, sections and checksum of six packets, as docs/packets.md lays them out. */
const VERSION_2 = [
  '484c020300000000 f2b8c18d011b78b847e17a14ae47f833f2a0c98591a5d5cd4141830b6d10191e43803c5ea5b33736b2e0400b bca1f8c1',
  '484c020201000000 75c06401 a18a46f4',
  '484c020202000000 35f00900 225c1fcb',
  '484c020203000000 09052d8d2a000000 3c7d3dcb',
  '484c020204000000 73010000 4cddcb31',
  '484c020205000000 5c1b44ca',
].map((packet) => Buffer.from(packet.replaceAll(' ', ''), 'hex'));

test('a replica reads version 2 of the format', () => {
  const events: unknown[] = [];
  const replica = new Replica({ onEvent: (...event) => events.push(event) });
  const states = VERSION_2.map((packet) => {
    replica.apply(packet);
    return structuredClone(replica.get(1));
  });
  const npc = { id: 1, x: 1, y: -1, radius: 0, hp: 300, gold: 2 };
  const hurt = { ...npc, x: 2, hp: 7 };
  expect(states).toEqual([npc, { ...npc, x: 2 }, hurt, hurt, undefined, undefined]);
  expect([events, replica.tick]).toEqual([[['hi', 5]], 6]);
});

test('encode writes version 2 of the format', () => {
  const world = new World();
  const fields = { hp: 'u16', gold: 'u8' } as const;
  const npcs = world.table('npc', { shape: 'circle', fields, replicate: { hp: 'all', gold: 'owner' } });
  const observer = world.observe({ x: 0, y: 0, radius: 10, owns: [1] });
  const ticks = [
    () => npcs.spawn({ x: 1, y: -1, hp: 300, gold: 2 }),
    () => world.move(1, 2, -1),
    () => npcs.set(1, 'hp', 7),
    () => world.emit({ from: 1 }, 'hi', 5),
    () => world.despawn(1),
    () => {},
  ];
  const packets = ticks.map((write) => {
    write();
    world.tick();
    return Buffer.from(observer.encode());
  });
  expect(packets).toEqual(VERSION_2);
});

/** The second packet of a stream, from its bits in the order in which they are read. */
function secondPacket(bits: string): Buffer {
  const bytes = (bits.replaceAll(' ', '').match(/.{1,8}/g) ?? []).map((byte) => [...byte].reverse().join(''));
  const packet = Buffer.alloc(12 + Math.ceil(bytes.length / 4) * 4);
  packet.set([...VERSION_2[1].subarray(0, 8), ...bytes.map((byte) => Number.parseInt(byte, 2))]);
  const view = new DataView(packet.buffer, packet.byteOffset);
  const seed = VERSION_2[0].readInt32LE(VERSION_2[0].length - 4);
  packet.writeInt32LE(checksum(view, 0, packet.length - 4, seed), packet.length - 4);
  return packet;
}

test('a teleport is reported, and sample does not cross it', () => {
  const teleports: boolean[] = [];
  const replica = new Replica({ onChange: (_entity, _table, { teleported }) => teleports.push(teleported) });
  replica.apply(VERSION_2[0]);
  // Changes in table 0; the next entity; relative; a teleport; x + 100 steps; y + 0; no radius or hp; the list's end.
  replica.apply(secondPacket('1010 1  1  000 11  0000000 1 1001001  1  0 0  01'));
  expect([teleports, ...[1, 1.9, 2].map((tick) => replica.sample(1, tick).x)]).toEqual([[true], 1, 1, 2]);
});

test('a packet of version 1 is refused, with the remedy', () => {
  const packet = Buffer.from('484c01000400000014d0d3dd', 'hex');
  expectError(() => new Replica().apply(packet), 'INVALID_PACKET', 'version 1', 'same release');
});
