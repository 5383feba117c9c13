import { DATA_TAG_BITS, DataTag } from '../wire/data-format.js';
import { Order } from '../wire/format.js';
import { BitWriter } from './bit-writer.js';

const out = new BitWriter();

function writeData(value: unknown): void {
  const tag = (kind: DataTag): void => out.bits(kind, DATA_TAG_BITS);
  if (value === undefined) tag(DataTag.undefined);
  else if (value === null) tag(DataTag.null);
  else if (typeof value === 'boolean') tag(value ? DataTag.true : DataTag.false);
  else if (typeof value === 'number') {
    const isInteger = Object.is(value, value | 0);
    tag(isInteger ? DataTag.integer : DataTag.number);
    if (isInteger) out.signed(value, Order.value);
    else out.f64(value);
  } else if (typeof value === 'string' || typeof value === 'bigint') {
    tag(typeof value === 'string' ? DataTag.string : DataTag.bigint);
    out.string(String(value));
  } else if (value instanceof Uint8Array) {
    tag(DataTag.bytes);
    out.blob(value);
  } else if (Array.isArray(value)) {
    tag(DataTag.array);
    out.unsigned(value.length, Order.small);
    for (const item of value) writeData(item);
  } else {
    const entries = Object.entries(value);
    tag(DataTag.object);
    out.unsigned(entries.length, Order.small);
    for (const [key, item] of entries) {
      out.string(key);
      writeData(item);
    }
  }
}

/** An event as it goes on the wire. `data` has been checked to be plain. */
export function encodeEvent(name: string, data: unknown): Uint8Array {
  out.string(name);
  writeData(data);
  out.align();
  const bytes = out.copy();
  out.clear();
  return bytes;
}
