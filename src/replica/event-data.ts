import { DATA_TAG_BITS, DataTag, MAX_DATA_DEPTH } from '../../query/interest/wire/data-format.js';
import { Order } from '../../query/interest/wire/format.js';
import { type Reader, refuse } from './reader.js';

export function readData(reader: Reader, depth = 0): unknown {
  if (depth > MAX_DATA_DEPTH) refuse("an event's data is nested too deep");
  const tag = reader.bits(DATA_TAG_BITS);
  switch (tag) {
    case DataTag.undefined:
      return undefined;
    case DataTag.null:
      return null;
    case DataTag.false:
    case DataTag.true:
      return tag === DataTag.true;
    case DataTag.integer:
      return reader.signed(Order.value);
    case DataTag.number:
      return reader.f64();
    case DataTag.bigint: {
      const digits = reader.string();
      return /^-?\d+$/.test(digits) ? BigInt(digits) : refuse('it holds a bigint that is no number');
    }
    case DataTag.string:
      return reader.string();
    case DataTag.bytes:
      return reader.blob();
    case DataTag.array:
      return Array.from({ length: reader.count(Order.small) }, () => readData(reader, depth + 1));
    case DataTag.object:
      return Object.fromEntries(
        Array.from({ length: reader.count(Order.small) }, () => [reader.string(), readData(reader, depth + 1)]),
      );
    default:
      return refuse(`an event holds a value of unknown type ${tag}`);
  }
}
