// Checks that a packet is intact and comes in its turn, before anything reads its sections.

import { checksum } from '../../query/interest/wire/checksum.js';
import {
  CHECKSUM_BYTES,
  Header,
  MAGIC,
  Order,
  TICK_FOLLOWS,
  VERSION,
  WORD_BYTES,
} from '../../query/interest/wire/format.js';
import { Reader, refuse } from './reader.js';

/** What the next packet must follow. */
export interface Receipt {
  readonly number: number;
  readonly checksum: number;
  readonly tick: number;
}

export interface Envelope extends Receipt {
  readonly isWhole: boolean;
  readonly sections: Reader;
}

function viewOf(packet: ArrayBufferView | ArrayBuffer): DataView {
  const isView = ArrayBuffer.isView(packet);
  // A buffer from another realm, such as an iframe, is no instance of this one's ArrayBuffer.
  if (!isView && Object.prototype.toString.call(packet) !== '[object ArrayBuffer]') {
    refuse("it must be a Uint8Array or an ArrayBuffer; on a WebSocket, set binaryType to 'arraybuffer'");
  }
  const { byteLength } = packet;
  if (byteLength < Header.bytes + CHECKSUM_BYTES || byteLength % WORD_BYTES !== 0) {
    refuse(`no packet is ${byteLength} bytes long, so it is truncated or corrupt`);
  }
  return isView ? new DataView(packet.buffer, packet.byteOffset, byteLength) : new DataView(packet);
}

export function openPacket(packet: ArrayBufferView | ArrayBuffer, last: Receipt | undefined): Envelope {
  const view = viewOf(packet);
  if (view.getUint16(Header.magic, true) !== MAGIC) refuse('it was not made by encode()');
  const version = view.getUint8(Header.version);
  if (version !== VERSION) {
    const remedy = 'give the server and the client the same release of hinterland';
    refuse(`it has format version ${version}, and this replica reads version ${VERSION}; ${remedy}`);
  }

  const flags = view.getUint8(Header.flags);
  const isWhole = (flags & 1) !== 0;
  const number = view.getUint32(Header.number, true);
  const seed = isWhole ? 0 : checkTurn(number, last).checksum;
  const end = view.byteLength - CHECKSUM_BYTES;
  const expected = view.getInt32(end, true);
  if (checksum(view, 0, end, seed) !== expected) {
    refuse('its checksum is wrong, so it is truncated, corrupt or from another observer');
  }
  const sections = new Reader(view, Header.bytes, end);
  const tickBefore = isWhole ? 0 : (last?.tick ?? 0);
  const tick = flags >> 1 === TICK_FOLLOWS ? sections.unsigned(Order.coordinate) : tickBefore + (flags >> 1);
  return { isWhole, number, checksum: expected, tick, sections };
}

function checkTurn(number: number, last: Receipt | undefined): Receipt {
  const remedy = 'reset() the observer to start afresh';
  if (last === undefined) refuse(`it is number ${number}, and this replica has missed those before; ${remedy}`);
  const next = (last.number + 1) >>> 0;
  if (number !== next) refuse(`it is number ${number}, and number ${next} comes next; ${remedy}`);
  return last;
}
