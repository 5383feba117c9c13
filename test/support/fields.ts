import type { Random } from './random.js';

export type Value = number | boolean | string | Uint8Array;
export type Values = Record<string, Value>;

export const INTEGER_RANGES = {
  i8: [-(2 ** 7), 2 ** 7 - 1],
  u8: [0, 2 ** 8 - 1],
  i16: [-(2 ** 15), 2 ** 15 - 1],
  u16: [0, 2 ** 16 - 1],
  i32: [-(2 ** 31), 2 ** 31 - 1],
  u32: [0, 2 ** 32 - 1],
  entity: [0, Number.MAX_SAFE_INTEGER],
} as const;

export type FieldType = keyof typeof INTEGER_RANGES | 'f32' | 'f64' | 'bool' | 'string' | 'bytes';

export const isNumeric = (type: FieldType): boolean => type !== 'string' && type !== 'bytes';

const NO_BYTES = new Uint8Array(0);

export function emptyValue(type: FieldType): Value {
  if (type === 'string') return '';
  if (type === 'bytes') return NO_BYTES;
  return type === 'bool' ? false : 0;
}

/** What a field gives back after `value` is written to it. */
export function storedValue(type: FieldType | undefined, value: Value): Value {
  if (type === 'f32') return Math.fround(value as number);
  return type === 'bool' ? Boolean(value) : value;
}

export function isSameValue(a: unknown, b: unknown): boolean {
  if (typeof a !== 'object') return a === b || Object.is(a, b);
  if (!(a instanceof Uint8Array && b instanceof Uint8Array)) return a === b;
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) return false;
  return a.length === b.length;
}

export function randomValue(random: Random, type: FieldType): Value {
  switch (type) {
    case 'bool':
      return random.chance(0.5);
    case 'string':
      return random.pick(['', 'orc', 'Ünï', '竜', '🐉', '\0', '\ufeff']).repeat(random.pick([1, 1, 2, 9, 200]));
    case 'bytes': {
      const bytes = new Uint8Array(random.pick([0, 1, 7, 8, 33, 300]));
      for (let index = 0; index < bytes.length; index++) bytes[index] = random.uint32();
      return bytes;
    }
    case 'f32':
    case 'f64':
      return random.chance(0.1) ? random.pick([0, NaN, Infinity, -1e-30]) : random.between(-1e6, 1e6);
    default: {
      const [low, high] = INTEGER_RANGES[type];
      return random.pick([low, high, 1, random.integer(low, high)]);
    }
  }
}
