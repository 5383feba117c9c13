// Packets by hand: a DataView writer goes through each observer's difference, and the caller gets a copy.
// It does less than encode(): no checksum, no schema, 32-bit ids, and positions only as fine as the view allows.
import type { Tally } from '../harness/tally.js';
import type { Crowd } from '../workload/crowd.js';
import { MAX_POINTS } from './flat-grid.js';
import type { ViewDifference } from './views.js';

const HEADER_BYTES = 20;
const ID_BYTES = 4;
/** An index, and two 16-bit coordinates counted from the observer. */
const ENTITY_BYTES = 8;

const bytes = new Uint8Array(HEADER_BYTES + MAX_POINTS * ENTITY_BYTES);
const view = new DataView(bytes.buffer);

function writeEntities(start: number, list: Int32Array, count: number, crowd: Crowd, own: number, scale: number) {
  const { x, y } = crowd;
  const ownX = x[own];
  const ownY = y[own];
  let at = start;
  for (let n = 0; n < count; n++, at += ENTITY_BYTES) {
    const i = list[n];
    view.setUint32(at, i, true);
    view.setInt16(at + 4, (x[i] - ownX) * scale, true);
    view.setInt16(at + 6, (y[i] - ownY) * scale, true);
  }
  return at;
}

/** `own` is the index of the observer's own entity. */
export function writePacket(difference: ViewDifference, crowd: Crowd, own: number, radius: number): Uint8Array {
  const { entered, enteredCount, changed, changedCount, left, leftCount } = difference;
  const scale = (2 ** 15 - 1) / radius;
  view.setUint16(0, enteredCount, true);
  view.setUint16(2, changedCount, true);
  view.setFloat64(4, crowd.x[own], true);
  view.setFloat64(12, crowd.y[own], true);
  let at = writeEntities(HEADER_BYTES, entered, enteredCount, crowd, own, scale);
  at = writeEntities(at, changed, changedCount, crowd, own, scale);
  for (let n = 0; n < leftCount; n++, at += ID_BYTES) view.setUint32(at, left[n], true);
  return bytes.slice(0, at);
}

/** Reads a packet back, and tallies who entered, changed and left under three keys from `firstKey`. */
export function tallyPacket(packet: Uint8Array, tally: Tally, firstKey: number): void {
  const reader = new DataView(packet.buffer);
  const indices = (start: number, count: number, stride: number): number[] =>
    Array.from({ length: count }, (_, n) => reader.getUint32(start + n * stride, true));
  const [enteredCount, changedCount] = [reader.getUint16(0, true), reader.getUint16(2, true)];
  const changedAt = HEADER_BYTES + enteredCount * ENTITY_BYTES;
  const leftAt = changedAt + changedCount * ENTITY_BYTES;
  tally.addIndices(firstKey, indices(HEADER_BYTES, enteredCount, ENTITY_BYTES));
  tally.addIndices(firstKey + 1, indices(changedAt, changedCount, ENTITY_BYTES));
  tally.addIndices(firstKey + 2, indices(leftAt, (packet.length - leftAt) / ID_BYTES, ID_BYTES));
}
