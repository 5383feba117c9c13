// Sends frames by name over a connection. A frame that is too large for the broker goes in pieces.

import { Buffer } from 'node:buffer';
import { randomInt } from 'node:crypto';
import { deserialize, serialize } from 'node:v8';
import { type Connection, escapeName } from '../transport/transport.js';
import type { Frames } from './protocol.js';

export interface Sender {
  readonly name: string;
  /** It grows each time that a shard joins. 0 for anything but a member. */
  readonly run: number;
}

type Kind = keyof Frames;
type Handler<K extends Kind> = (body: Frames[K], sender: Sender) => void;
type Envelope = [realm: string | undefined, name: string, run: number, kind: Kind, body: unknown];

/** Each piece starts with these, as u32. */
const enum Piece {
  sender = 0,
  serial = 4,
  index = 8,
  count = 12,
  bytes = 16,
}

const ALL = 'all';
/** Senders that stopped in the middle of a frame are forgotten beyond this many. */
const MAX_UNFINISHED = 256;

function subjectOf(name: string): string {
  return `to-${escapeName(name)}`;
}

export class Wire {
  readonly connection: Connection;
  readonly name: string;
  run = 0;
  isClosed = false;
  /** Once it is set, frames from another realm of the same name are ignored. */
  realmId: string | undefined = undefined;
  readonly traffic = { framesSent: 0, bytesSent: 0, framesReceived: 0, bytesReceived: 0 };
  private readonly handlers = new Map<Kind, Set<Handler<never>>>();
  private readonly unfinished = new Map<number, { serial: number; pieces: Map<number, Buffer> }>();
  private readonly id = randomInt(2 ** 32);

  constructor(connection: Connection, name: string) {
    this.connection = connection;
    this.name = name;
    for (const subject of [ALL, subjectOf(name)]) connection.subscribe(subject, (piece) => this.receive(piece));
  }

  /** Returns a function that removes the handler. */
  on<K extends Kind>(kind: K, handler: Handler<K>): () => void {
    const group = this.handlers.get(kind) ?? new Set();
    this.handlers.set(kind, group.add(handler));
    return () => group.delete(handler);
  }

  send<K extends Kind>(to: string, kind: K, body: Frames[K]): void {
    this.publish(subjectOf(to), kind, body);
  }

  /** To every shard and gateway, this one included. */
  broadcast<K extends Kind>(kind: K, body: Frames[K]): void {
    this.publish(ALL, kind, body);
  }

  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    await this.connection.close();
  }

  private publish(subject: string, kind: Kind, body: unknown): void {
    if (this.isClosed) return;
    const frame = serialize([this.realmId, this.name, this.run, kind, body] satisfies Envelope);
    const room = this.connection.maxBytes - Piece.bytes;
    const count = Math.ceil(frame.length / room);
    const serial = this.traffic.framesSent++ >>> 0;
    this.traffic.bytesSent += frame.length;
    for (let index = 0; index < count; index++) {
      const piece = Buffer.allocUnsafe(Piece.bytes + Math.min(room, frame.length - index * room));
      piece.writeUInt32LE(this.id, Piece.sender);
      piece.writeUInt32LE(serial, Piece.serial);
      piece.writeUInt32LE(index, Piece.index);
      piece.writeUInt32LE(count, Piece.count);
      frame.copy(piece, Piece.bytes, index * room);
      this.connection.publish(subject, piece);
    }
  }

  private receive(piece: Uint8Array): void {
    const envelope = this.isClosed ? undefined : this.open(piece);
    if (envelope === undefined) return;
    const [realmId = this.realmId, name, run, kind, body] = envelope;
    if (this.realmId !== undefined && realmId !== this.realmId) return;
    for (const handler of this.handlers.get(kind) ?? []) (handler as Handler<Kind>)(body as never, { name, run });
  }

  /** Undefined until a frame's last piece, and for anything that is not a frame. */
  private open(piece: Uint8Array): Envelope | undefined {
    try {
      const frame = this.assemble(Buffer.from(piece.buffer, piece.byteOffset, piece.length));
      if (frame === undefined) return undefined;
      this.traffic.framesReceived++;
      this.traffic.bytesReceived += frame.length;
      const envelope = deserialize(frame);
      return Array.isArray(envelope) ? (envelope as Envelope) : undefined;
    } catch {
      return undefined;
    }
  }

  private assemble(piece: Buffer): Buffer | undefined {
    const { unfinished } = this;
    const count = piece.readUInt32LE(Piece.count);
    if (count === 1) return piece.subarray(Piece.bytes);
    const [sender, serial] = [piece.readUInt32LE(Piece.sender), piece.readUInt32LE(Piece.serial)];
    if (unfinished.size > MAX_UNFINISHED) unfinished.clear();
    const known = unfinished.get(sender);
    const pieces = known?.serial === serial ? known.pieces : new Map<number, Buffer>();
    unfinished.set(sender, { serial, pieces });
    pieces.set(piece.readUInt32LE(Piece.index), piece.subarray(Piece.bytes));
    if (pieces.size < count) return undefined;
    unfinished.delete(sender);
    return Buffer.concat(Array.from({ length: count }, (_, index) => pieces.get(index) as Buffer));
  }
}
