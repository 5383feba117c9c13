import { HinterlandError, Replica } from 'hinterland/replica';
import { expect, test } from 'vitest';
import { checksum } from '../../query/interest/wire/checksum.js';
import { times } from '../support/lists.js';
import { Random } from '../support/random.js';
import { errorFrom, expectError, untyped } from '../support/refusals.js';
import { createTown } from './mirror.js';

/** A few ticks with every kind of record. The packet at index 4 follows a reset. */
function recordGame(seed: number): Uint8Array[] {
  const { world, npcs, client, step } = createTown(6, { origin: 1e9, firstId: 2 ** 40 });
  const random = new Random(seed);
  return times(7, (tick) => {
    step();
    npcs.set(random.pick([...npcs]), { name: `npc ${tick}`, hp: random.integer(0, 999) });
    world.despawn(random.pick([...npcs]));
    npcs.spawn({ x: 1e9, y: 1e9 });
    const crates = world.table(`crate ${tick}`, { shape: 'box', fields: { loot: 'bytes' }, replicate: ['loot'] });
    crates.spawn({ minX: 1e9, minY: 1e9, maxX: 1e9 + 1, maxY: 1e9 + 1, loot: Uint8Array.of(tick) });
    if (tick === 4) client.observer.reset();
    return client.sync();
  });
}

/** A replica that has had these packets, and a description of all that can be seen of it. */
function replicaAfter(packets: Uint8Array[]) {
  let calls = 0;
  const count = () => calls++;
  const replica = new Replica({ onEnter: count, onChange: count, onLeave: count });
  for (const packet of packets) replica.apply(packet);
  return { replica, state: () => JSON.stringify([calls, [...replica]]) };
}

/** Before each packet of a game, the replica must refuse the bad ones and then take the good one. */
function expectRefusals(packets: Uint8Array[], badOnes: (packet: Uint8Array, index: number) => Uint8Array[]): void {
  const { replica, state } = replicaAfter([]);
  packets.forEach((packet, index) => {
    const before = state();
    const codes = badOnes(packet, index).map((bad) => errorFrom(() => replica.apply(bad)).code);
    expect(codes.filter((code) => code !== 'INVALID_PACKET')).toEqual([]);
    expect(state()).toBe(before);
    replica.apply(packet);
  });
  expect(state()).toBe(replicaAfter(packets).state());
}

/** Changes up to four bytes from `start` on, and not those of the checksum. */
function corrupt(random: Random, packet: Uint8Array, start = 0): Uint8Array {
  const copy = packet.slice();
  for (const at of new Set(times(random.integer(1, 4), () => random.integer(start, packet.length - 5)))) {
    copy[at] ^= random.chance(0.5) ? 1 << random.integer(0, 7) : random.integer(1, 255);
  }
  return copy;
}

test('a packet that is cut short or too long is refused', () => {
  expectRefusals(recordGame(1), (packet) => [
    ...times(packet.length, (length) => packet.subarray(0, length)),
    ...times(8, (extra) => Buffer.concat([packet, Buffer.alloc(extra + 1)])),
  ]);
});

test('a packet with any one bit flipped is refused', () => {
  const flip = (packet: Uint8Array, bit: number) =>
    packet.map((byte, at) => (at === bit >> 3 ? byte ^ (1 << (bit & 7)) : byte));
  expectRefusals(recordGame(2), (packet) => times(packet.length * 8, (bit) => flip(packet, bit)));
});

test.each([1, 2, 3])('a packet with random damage is refused: seed %d', (seed) => {
  const random = new Random(seed);
  expectRefusals(recordGame(seed), (packet) => times(500, () => corrupt(random, packet)));
});

test('a packet that is early, late or repeated is refused, unless it starts afresh', () => {
  const packets = recordGame(3);
  const fitsAt = (other: number, index: number) => other === index || other === 0 || (other === 4 && index < 4);
  expectRefusals(packets, (_, index) => packets.filter((_, other) => !fitsAt(other, index)));
  const { replica } = replicaAfter(packets.slice(0, 2));
  expectError(() => replica.apply(packets[3]), 'INVALID_PACKET', 'number 3', 'number 2 comes next', 'reset()');
});

test("another observer's packet is refused, even with the right number", () => {
  const others = recordGame(5);
  expectRefusals(recordGame(4), (_, index) => (index % 4 === 0 ? [] : [others[index]]));
});

test('what is no packet, or has a later format, gets an error that says so', () => {
  const { replica } = replicaAfter([]);
  for (const value of [undefined, null, 'text', 12, [1, 2], new Blob([])]) {
    expectError(() => replica.apply(untyped(value)), 'INVALID_PACKET', 'Uint8Array');
  }
  expectError(() => replica.apply(new Uint8Array(16)), 'INVALID_PACKET', 'encode()');
  expectError(() => replica.apply(recordGame(1)[0].with(2, 9)), 'INVALID_PACKET', 'version 9');
});

test.each([1, 2, 3])('nonsense under a right checksum is refused whole, or applied: seed %d', (seed) => {
  const random = new Random(seed);
  const packets = recordGame(seed);
  const viewOf = (packet: Uint8Array) => new DataView(packet.buffer);
  let refusals = 0;
  for (let round = 0; round < 1000; round++) {
    const index = random.integer(0, packets.length - 1);
    const { replica, state } = replicaAfter(packets.slice(0, index));
    const before = state();
    const bad = corrupt(random, packets[index], 8);
    const chained = index % 4 === 0 ? 0 : viewOf(packets[index - 1]).getInt32(packets[index - 1].length - 4, true);
    viewOf(bad).setInt32(bad.length - 4, checksum(viewOf(bad), 0, bad.length - 4, chained), true);
    try {
      replica.apply(bad);
    } catch (error) {
      if (!(error instanceof HinterlandError) || error.message.includes('checksum')) throw error;
      expect([error.code, state()]).toEqual(['INVALID_PACKET', before]);
      replica.apply(packets[index]);
      refusals++;
    }
  }
  expect(refusals).toBeGreaterThan(300);
});
