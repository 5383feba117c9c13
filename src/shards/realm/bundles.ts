// The frames for one subject, as bytes. V8's serializer writes most bundles. But a neighbour across a corner gets a
// few moves in every tick and little else, and the serializer's tags would be most of that. So a bundle of one frame
// of ghosts with one list of moves is short: the subject after its length, a `Short`, and the list.

import { Buffer } from 'node:buffer';
import { DefaultSerializer, deserialize } from 'node:v8';
import type { Frames, GhostFrame } from './protocol.js';

export type FrameKind = keyof Frames;
export type Frame = [kind: FrameKind, body: unknown];
export type Bundle = [subject: string, ...frames: Frame[]];

const enum Short {
  /** u32 */
  serial = 0,
  /** u8: which of the frame's lists it is. */
  list = 4,
  bytes = 5,
}

/** The serializer's first byte. A short bundle starts with less. */
const V8_TAG = 0xff;
const NO_MOVES = new Uint8Array(0);

/** The result starts with `room` bytes for the caller to fill. */
export function encodeBundle(bundle: Bundle, room: number): Buffer {
  const [subject, [kind, body]] = bundle;
  const short = bundle.length === 2 && kind === 'ghosts' ? encodeShort(subject, body as GhostFrame, room) : undefined;
  if (short !== undefined) return short;
  const serializer = new DefaultSerializer();
  serializer.writeRawBytes(Buffer.allocUnsafe(room));
  serializer.writeHeader();
  serializer.writeValue(bundle);
  return serializer.releaseBuffer();
}

/** Undefined if it has no short form. */
function encodeShort(subject: string, [serial, lists, rows]: GhostFrame, room: number): Buffer | undefined {
  const filled = lists.filter(({ length }) => length > 0);
  if (rows !== undefined || filled.length !== 1 || serial >= 2 ** 32 || subject.length >= V8_TAG) return undefined;
  const start = room + 1 + subject.length;
  const bytes = Buffer.allocUnsafe(start + Short.bytes + filled[0].length);
  bytes[room] = bytes.write(subject, room + 1, 'latin1');
  bytes.writeUInt32LE(serial, start + Short.serial);
  bytes[start + Short.list] = lists.indexOf(filled[0]);
  bytes.set(filled[0], start + Short.bytes);
  return bytes;
}

export function decodeBundle(bytes: Buffer): Bundle {
  if (bytes[0] === V8_TAG) return deserialize(bytes);
  const start = 1 + bytes[0];
  const lists = [
    ...new Array<Uint8Array>(bytes[start + Short.list]).fill(NO_MOVES),
    bytes.subarray(start + Short.bytes),
  ];
  const frame: GhostFrame = [bytes.readUInt32LE(start + Short.serial), lists];
  return [bytes.toString('latin1', 1, start), ['ghosts', frame]];
}
