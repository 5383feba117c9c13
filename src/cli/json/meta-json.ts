// An entry of `meta` as JSON text, in the column `$meta` of an exported file. A value that JSON cannot hold becomes an
// object whose only key names its type, such as {"$bigint":"12"}. A user's key that starts with `$` gets a second `$`.

import { toText } from './records.js';

export type MetaEntry = readonly [key: string, value: unknown];

function encode(value: unknown): unknown {
  if (value === undefined) return { $undefined: true };
  if (typeof value === 'bigint') return { $bigint: String(value) };
  if (typeof value === 'number' && (!Number.isFinite(value) || Object.is(value, -0))) return { $number: toText(value) };
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Uint8Array) return { $bytes: toText(value) };
  if (Array.isArray(value)) return value.map(encode);
  return Object.fromEntries(
    Object.entries(value).map(([name, child]) => [name.startsWith('$') ? `$${name}` : name, encode(child)]),
  );
}

function decodeTagged(tag: string, content: unknown): unknown {
  const text = String(content);
  if (tag === '$undefined') return undefined;
  if (tag === '$bigint' && /^-?\d+$/.test(text)) return BigInt(text);
  if (tag === '$number' && /^(NaN|-?Infinity|-0)$/.test(text)) return Number(text);
  const bytes = tag === '$bytes' ? new Uint8Array(Buffer.from(text, 'base64')) : undefined;
  if (bytes !== undefined && toText(bytes) === text) return bytes;
  throw new Error(`${tag} is not a valid $bigint, $number, $bytes or $undefined`);
}

function decode(json: unknown): unknown {
  if (typeof json !== 'object' || json === null) return json;
  if (Array.isArray(json)) return json.map(decode);
  const entries = Object.entries(json);
  if (entries.length === 1 && /^\$(?!\$)/.test(entries[0][0])) return decodeTagged(...entries[0]);
  return Object.fromEntries(entries.map(([name, child]) => [name.replace(/^\$\$/, '$'), decode(child)]));
}

export function formatMetaEntry([key, value]: MetaEntry): string {
  return JSON.stringify({ key, value: encode(value) });
}

export function parseMetaEntry(text: string): MetaEntry {
  const json = JSON.parse(text);
  const value = decode(json?.value);
  if (typeof json?.key !== 'string' || value === undefined) throw new Error('it needs a key and a value');
  return [json.key, value];
}
