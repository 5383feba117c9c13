import fc from 'fast-check';
import { World } from 'hinterland';
import { expect, test } from 'vitest';
import { times } from './support/lists.js';
import { expectRefusal } from './support/refusals.js';

test('any key holds any plain data', () => {
  const { meta } = new World();
  const key = fc.oneof(fc.string({ unit: 'grapheme' }), fc.constantFrom('__proto__', 'constructor', ''));
  const data = fc.json().map((text) => JSON.parse(text));
  const roundTrip = fc.property(key, data, (name, value) => {
    meta.set(name, value);
    expect(meta.get(name)).toEqual(value);
    meta.delete(name);
    expect(meta.get(name)).toBeUndefined();
  });
  fc.assert(roundTrip, { seed: 1 });
});

test('values are copied in and out', () => {
  const { meta } = new World();
  const account = { bag: ['axe'] };
  meta.set('account', account);
  account.bag.push('from the original');
  (meta.get('account') as typeof account).bag.push('from a read');
  expect(meta.get('account')).toEqual({ bag: ['axe'] });
});

test('entries lists the keys with a prefix, among any number of them', () => {
  const { meta } = new World();
  for (let i = 0; i < 20_000; i++) meta.set(`region/${i}`, i);
  meta.set('regions', 'other');
  meta.delete('region/19990');
  expect([...meta.entries('region/')]).toHaveLength(19_999);
  expect([...meta.entries('region/19999')]).toEqual([['region/19999', 19_999]]);
  expect([...meta.entries('account/')]).toEqual([]);
});

test('the order of entries does not depend on the order of the writes', () => {
  const listed = (keys: string[]) => {
    const { meta } = new World();
    for (const key of keys) meta.set(key, 1);
    return [...meta.entries('')];
  };
  expect(listed(['b', 'a', 'c'])).toEqual(listed(['c', 'b', 'a']));
});

const MAX_SIZE = 2 ** 26;
const nest = (depth: number, wrap: (inner: unknown) => unknown, core: unknown = 0): unknown =>
  times(depth, () => 0).reduce(wrap, core);

test('a value or a key past a limit is refused, and the old value stays', () => {
  const world = new World();
  world.meta.set('key', 'old');
  const refuses = (value: unknown, mention: string) =>
    expectRefusal(world, () => world.meta.set('key', value), 'INVALID_VALUE', "'key'", mention);
  refuses(new Uint8Array(400 * 2 ** 20), '64 MiB');
  refuses('x'.repeat(MAX_SIZE + 1), '64 MiB');
  refuses({ ['x'.repeat(MAX_SIZE)]: 1 }, '64 MiB');
  refuses(new Array(2 ** 32 - 1), '64 MiB');
  refuses(new Array(65).fill('x'.repeat(2 ** 20)), '64 MiB');
  refuses(
    nest(90, (inner) => [inner, inner]),
    '64 MiB',
  );
  refuses(
    nest(90, (inner) => ({ left: inner, right: inner })),
    '64 MiB',
  );
  refuses(1n << (2n ** 20n), 'bits');
  refuses(
    nest(100_000, (inner) => [inner]),
    '100 deep',
  );
  const part = nest(60, (inner) => [inner], 'x'.repeat(10_000));
  refuses([part, nest(60, (inner) => [inner], part)], '100 deep');
  const ring: unknown[] = [];
  ring.push({ ring });
  refuses(ring, 'contains itself');
  expectRefusal(world, () => world.meta.set('k'.repeat(2 ** 16 + 1), 1), 'INVALID_VALUE', 65_536);
});

test('a value and a key at the limits are kept', () => {
  const { meta } = new World();
  const key = 'k'.repeat(2 ** 16);
  meta.set(key, new Uint8Array(MAX_SIZE));
  expect(meta.get<Uint8Array>(key)?.length).toBe(MAX_SIZE);
  for (const value of [(1n << (2n ** 20n)) - 1n, nest(100, (inner) => [inner])]) {
    meta.set(key, value);
    expect(meta.get(key)).toEqual(value);
  }
});

test.each([1, 10_000])('a part of %i items that appears twice comes back as two copies', (length) => {
  const { meta } = new World();
  const part = times(length, (n) => n);
  meta.set('twice', [part, part]);
  const [first, second] = meta.get('twice') as number[][];
  expect([first, second]).toEqual([part, part]);
  expect(first).not.toBe(second);
});
