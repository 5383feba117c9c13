// Sends frames by name over a connection. The frames of one tick to one receiver share a message, and where those are
// few bytes, several receivers do. A message that is too large for the broker goes in pieces.

import { Buffer } from 'node:buffer';
import { randomInt } from 'node:crypto';
import { type Connection, escapeName, MAX_SUBJECTS } from '../transport/transport.js';
import { type Bundle, decodeBundle, encodeBundle, type Frame, type FrameKind } from './bundles.js';
import { addTo } from './lists.js';
import type { Frames } from './protocol.js';

export interface Sender {
  readonly name: string;
  /** It grows each time that a shard joins. 0 for anything but a member. */
  readonly run: number;
}

type Handler<K extends FrameKind> = (body: Frames[K], sender: Sender) => void;
type Origin = [realm: string | null, name: string, run: number];

/** A bundle as a message of its own, after room for the start of a piece. */
interface Packed {
  readonly subject: string;
  readonly bytes: Buffer;
  /** Where the bundle's section starts, after that of the origin. */
  readonly bundleAt: number;
}

/** Each piece starts with these, as u32. */
const enum Piece {
  sender = 0,
  serial = 4,
  index = 8,
  count = 12,
  bytes = 16,
}

const NO_PIECE = new Uint8Array(Piece.bytes);
/** A message is a list of sections, each after its length as a u32: an `Origin` in JSON, and then each `Bundle`. */
const LENGTH_BYTES = 4;
const ALL = 'all';
/** The bundles of a shared message have at most this many bytes in all, since each receiver gets the others' too. */
const MAX_SHARED_BYTES = 160;
/** Senders that stopped in the middle of a message are forgotten beyond this many. */
const MAX_UNFINISHED = 256;

function subjectOf(name: string): string {
  return `to-${escapeName(name)}`;
}

function* sectionsOf(message: Buffer): Generator<Buffer> {
  for (let start = 0, end = 0; start < message.length; start = end) {
    end = start + LENGTH_BYTES + message.readUInt32LE(start);
    yield message.subarray(start + LENGTH_BYTES, end);
  }
}

/** Each group becomes one message. */
function groupSmall(bundles: readonly Packed[]): Packed[][] {
  const sizeOf = ({ bytes, bundleAt }: Packed): number => bytes.length - bundleAt;
  const groups: Packed[][] = [];
  let room = 0;
  for (const bundle of bundles.toSorted((a, b) => sizeOf(a) - sizeOf(b))) {
    const size = bundle.subject === ALL ? Infinity : sizeOf(bundle);
    const group = groups.at(-1);
    const fits = group !== undefined && group.length < MAX_SUBJECTS && size <= room;
    if (fits) group.push(bundle);
    else groups.push([bundle]);
    room = (fits ? room : MAX_SHARED_BYTES) - size;
  }
  return groups;
}

export class Wire {
  readonly connection: Connection;
  readonly name: string;
  run = 0;
  isClosed = false;
  /** Once it is set, frames from another realm of the same name are ignored. */
  realmId: string | undefined = undefined;
  readonly traffic = { framesSent: 0, bytesSent: 0, framesReceived: 0, bytesReceived: 0 };
  private readonly handlers = new Map<FrameKind, Set<Handler<never>>>();
  private readonly unfinished = new Map<number, { serial: number; pieces: Map<number, Buffer> }>();
  private readonly subjects: readonly string[];
  /** By subject, while `gather` runs. */
  private held: Map<string, Frame[]> | undefined = undefined;
  private readonly id = randomInt(2 ** 32);

  constructor(connection: Connection, name: string) {
    this.connection = connection;
    this.name = name;
    this.subjects = [ALL, subjectOf(name)];
    for (const subject of this.subjects) connection.subscribe(subject, (piece) => this.receive(piece));
  }

  /** Returns a function that removes the handler. */
  on<K extends FrameKind>(kind: K, handler: Handler<K>): () => void {
    const group = this.handlers.get(kind) ?? new Set();
    this.handlers.set(kind, group.add(handler));
    return () => group.delete(handler);
  }

  send<K extends FrameKind>(to: string, kind: K, body: Frames[K]): void {
    this.post(subjectOf(to), [kind, body]);
  }

  /** To every shard and gateway, this one included. */
  broadcast<K extends FrameKind>(kind: K, body: Frames[K]): void {
    this.post(ALL, [kind, body]);
  }

  /** Holds back the frames that `work` sends until it ends. They must not change meanwhile. */
  gather(work: () => void): void {
    const held = new Map<string, Frame[]>();
    this.held = held;
    try {
      work();
    } finally {
      this.held = undefined;
      for (const group of groupSmall([...held].map(([subject, frames]) => this.pack([subject, ...frames]))))
        this.publishTogether(group);
    }
  }

  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    await this.connection.close();
  }

  private post(subject: string, frame: Frame): void {
    if (this.held === undefined) this.publish([subject], this.pack([subject, frame]).bytes);
    else addTo(this.held, subject, frame);
  }

  /** Most are sent as they are, since large copies in every tick make V8 collect its whole heap often. */
  private pack(bundle: Bundle): Packed {
    const origin = JSON.stringify([this.realmId ?? null, this.name, this.run] satisfies Origin);
    const originLength = Buffer.byteLength(origin);
    const bundleAt = Piece.bytes + LENGTH_BYTES + originLength;
    const bytes = encodeBundle(bundle, bundleAt + LENGTH_BYTES);
    bytes.write(origin, bytes.writeUInt32LE(originLength, Piece.bytes));
    bytes.writeUInt32LE(bytes.length - bundleAt - LENGTH_BYTES, bundleAt);
    return { subject: bundle[0], bytes, bundleAt };
  }

  private publishTogether(group: readonly Packed[]): void {
    const subjects = group.map(({ subject }) => subject);
    const parts = group.map(({ bytes, bundleAt }, at) => (at === 0 ? bytes : bytes.subarray(bundleAt)));
    this.publish(subjects, parts.length === 1 ? parts[0] : Buffer.concat(parts));
  }

  private publish(subjects: readonly string[], packed: Buffer): void {
    if (this.isClosed) return;
    const message = packed.subarray(Piece.bytes);
    const room = this.connection.maxBytes - Piece.bytes;
    const count = Math.ceil(message.length / room);
    const serial = this.traffic.framesSent++ >>> 0;
    this.traffic.bytesSent += message.length;
    for (let index = 0; index < count; index++) {
      const piece =
        count === 1 ? packed : Buffer.concat([NO_PIECE, message.subarray(index * room, (index + 1) * room)]);
      piece.writeUInt32LE(this.id, Piece.sender);
      piece.writeUInt32LE(serial, Piece.serial);
      piece.writeUInt32LE(index, Piece.index);
      piece.writeUInt32LE(count, Piece.count);
      this.connection.publish(subjects, piece);
    }
  }

  private receive(piece: Uint8Array): void {
    const { sender, frames = [] } = (this.isClosed ? undefined : this.open(piece)) ?? {};
    for (const [kind, body] of frames) {
      for (const handler of this.handlers.get(kind) ?? [])
        (handler as Handler<FrameKind>)(body as never, sender as Sender);
    }
  }

  /** Undefined until a message's last piece, and for anything that is not a message of this realm. */
  private open(piece: Uint8Array): { sender: Sender; frames: Frame[] } | undefined {
    try {
      const message = this.assemble(Buffer.from(piece.buffer, piece.byteOffset, piece.length));
      if (message === undefined) return undefined;
      this.traffic.framesReceived++;
      this.traffic.bytesReceived += message.length;
      const [origin, ...bundles] = sectionsOf(message);
      const [realmId, name, run]: Origin = JSON.parse(origin.toString());
      if (realmId !== null && this.realmId !== undefined && realmId !== this.realmId) return undefined;
      for (const bundle of bundles) {
        const [subject, ...frames] = decodeBundle(bundle);
        if (this.subjects.includes(subject)) return { sender: { name, run }, frames };
      }
      return undefined;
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
