import fc from 'fast-check';
import { World } from 'hinterland';
import { expect, test } from 'vitest';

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
