// The letters between this shard and one other, each way in order and exactly once.
//
// A letter is saved in the same checkpoint as the writes that made it, sent once that is on disk, and kept until the
// receiver's own checkpoint holds its effect. Letters are numbered, and the receiver saves how many it has taken in.

import type { Batch, LinkFrame } from '../realm/protocol.js';
import type { Wire } from '../realm/wire.js';
import type { Ledger } from './ledger.js';

/** Beyond this many unsaved bytes, entities and messages for the peer stay where they are. */
const MAX_OUTBOX_BYTES = 2 ** 23;
const MAX_BATCH_BYTES = 2 ** 18;
const MAX_BATCHES_IN_FLIGHT = 16;
const RESEND_MS = 200;
/** A peer that has not answered for this long counts as down, and is sent only a question now and then. */
const SILENCE_MS = 2000;

interface Outgoing extends Batch {
  /** The ids of the entities that it hands off. */
  readonly entities: number[];
  bytes: number;
}

interface Counts {
  readonly posted: number;
  readonly taken: number;
  readonly peerVersion: number;
}

/** What the links of one shard share. */
export interface LinkHost {
  readonly wire: Wire;
  readonly ledger: Ledger;
  readonly savedVersion: number;
  /** The peer has saved these entities. */
  onHandedOff(ids: readonly number[]): void;
}

function endOf(batch: Batch): number {
  return batch.first + batch.letters.length;
}

export class Link {
  readonly peer: string;
  /** The highest save count that the peer has shown. */
  peerVersion: number;
  /** Of the letters to the peer: how many exist, and how many it has taken in. */
  posted: number;
  peerTaken = 0;
  readonly outbox: Outgoing[];
  private readonly host: LinkHost;
  private outboxBytes = 0;
  /** How many letters are in a save that has begun, and in one that has ended. */
  private sealed: number;
  private released: number;
  private sent = 0;
  private peerReceived = 0;
  private peerRun = 0;
  /** Of the letters from the peer: how many have come with no gap, have been taken in, and are on disk. */
  private received: number;
  private taken: number;
  private saved: number;
  /** By the number of their first letter. */
  private readonly inbox = new Map<number, Batch>();
  private owesReply = false;
  private askedAt = -Infinity;
  private unansweredSince = Infinity;

  constructor(host: LinkHost, peer: string) {
    this.host = host;
    this.peer = peer;
    const counts = host.ledger.get<Counts>(this.key) ?? { posted: 0, taken: 0, peerVersion: 0 };
    this.posted = this.sealed = this.released = counts.posted;
    this.received = this.taken = this.saved = counts.taken;
    this.peerVersion = counts.peerVersion;
    this.outbox = host.ledger.entries<Outgoing>(`outbox\0${peer}\0`).map(([, batch]) => batch);
    this.outbox.sort((a, b) => a.first - b.first);
    for (const { bytes } of this.outbox) this.outboxBytes += bytes;
  }

  /** How many letters the peer has not saved. */
  get backlog(): number {
    return this.posted - this.forgotten;
  }

  get isSilent(): boolean {
    return performance.now() - this.unansweredSince > SILENCE_MS;
  }

  get isFull(): boolean {
    return this.outboxBytes >= MAX_OUTBOX_BYTES;
  }

  get hasRoom(): boolean {
    return !this.isFull && !this.isSilent;
  }

  /** Whether letters to the peer wait for a checkpoint. */
  get hasUnsavedLetters(): boolean {
    return this.released < this.posted;
  }

  /** Whether the peer waits to hear that its letters are on disk. */
  get hasUnsavedReceipts(): boolean {
    return this.saved < this.taken;
  }

  get hasUrgentLetters(): boolean {
    return this.inbox.has(this.taken) && [...this.inbox.values()].some((batch) => batch.isUrgent);
  }

  private get key(): string {
    return `link\0${this.peer}\0`;
  }

  private get forgotten(): number {
    return this.outbox[0]?.first ?? this.posted;
  }

  /** `entity` is the id of the one that the letter hands off. If it `goesWithLast`, both are taken in at one step. */
  post(letter: Uint8Array, isUrgent: boolean, entity?: number, goesWithLast = false): void {
    let batch = this.outbox.at(-1);
    if (batch === undefined || batch.first < this.sealed || (batch.bytes > MAX_BATCH_BYTES && !goesWithLast)) {
      batch = { first: this.posted, letters: [], isUrgent, entities: [], bytes: 0 };
      this.outbox.push(batch);
    }
    batch.letters.push(letter);
    batch.isUrgent ||= isUrgent;
    batch.bytes += letter.length;
    if (entity !== undefined) batch.entities.push(entity);
    this.outboxBytes += letter.length;
    this.posted++;
    this.noteBatch(batch);
    this.noteCounts();
  }

  /** Passes `take` the letters that have come, in order. It must not throw. */
  takeLetters(take: (letter: Uint8Array) => void): void {
    for (let batch = this.inbox.get(this.taken); batch !== undefined; batch = this.inbox.get(this.taken)) {
      this.inbox.delete(this.taken);
      this.taken = endOf(batch);
      this.owesReply = true;
      this.noteCounts();
      for (const letter of batch.letters) take(letter);
    }
  }

  /** A save begins. Returns what to do when it has ended. */
  seal(): () => void {
    const { posted, taken } = this;
    this.sealed = posted;
    return () => {
      this.owesReply ||= taken > this.saved;
      this.released = Math.max(this.released, posted);
      this.saved = Math.max(this.saved, taken);
      this.sendBatches();
    };
  }

  /** Whether the peer knows of things that this directory has no record of, as after a restore from a backup. */
  isBehind([received, _taken, _saved, forgotten, _version, yourVersion]: LinkFrame): boolean {
    return yourVersion > this.host.savedVersion || received > this.released || forgotten > this.saved;
  }

  receive(frame: LinkFrame, run: number): void {
    const [received, taken, saved, _forgotten, version, _yourVersion, wantsReply, batch] = frame;
    if (run < this.peerRun) return;
    // A peer that has restarted has lost what it had not saved.
    if (run > this.peerRun) this.sent = this.peerReceived = this.peerTaken = 0;
    if (received > this.peerReceived) this.askedAt = performance.now();
    this.peerRun = run;
    this.peerReceived = Math.max(this.peerReceived, received);
    this.peerTaken = Math.max(this.peerTaken, taken);
    this.unansweredSince = Infinity;
    if (version > this.peerVersion) this.noteCounts();
    this.peerVersion = Math.max(this.peerVersion, version);
    while (this.outbox.length > 0 && endOf(this.outbox[0]) <= saved) this.forgetOldest();

    if (batch !== undefined && batch.first >= this.received) this.inbox.set(batch.first, batch);
    while (this.inbox.has(this.received)) this.received = endOf(this.inbox.get(this.received) as Batch);
    this.owesReply ||= wantsReply;
    this.sendBatches();
  }

  /** Sends what is ready, and repeats what may have been lost. A neighbour is asked for a sign of life now and then. */
  pulse(isNeighbour: boolean): void {
    const waitsForPeer = this.forgotten < this.released;
    const interval = waitsForPeer && !this.isSilent ? RESEND_MS : SILENCE_MS / 4;
    const isDue = (waitsForPeer || isNeighbour || this.isSilent) && performance.now() - this.askedAt >= interval;
    if (isDue) {
      this.sent = 0;
      if (!this.sendBatches()) this.sendFrame(true);
    }
    this.sendBatches();
    if (this.owesReply) this.sendFrame(false);
  }

  private sendBatches(): boolean {
    const { outbox, sent, peerReceived, released } = this;
    if (Math.max(sent, peerReceived) >= released || this.isSilent) return false;
    const window = outbox.filter(({ first }) => first >= peerReceived).slice(0, MAX_BATCHES_IN_FLIGHT);
    for (const { first, letters, isUrgent } of window) {
      if (first < sent || first >= released) continue;
      this.sent = first + letters.length;
      this.sendFrame(true, { first, letters, isUrgent });
    }
    return this.sent > sent;
  }

  private sendFrame(wantsReply: boolean, batch?: Batch): void {
    const { received, taken, saved, forgotten, peerVersion, host } = this;
    const frame: LinkFrame = [received, taken, saved, forgotten, host.savedVersion, peerVersion, wantsReply, batch];
    host.wire.send(this.peer, 'link', frame);
    this.owesReply = false;
    if (!wantsReply) return;
    this.askedAt = performance.now();
    this.unansweredSince = Math.min(this.unansweredSince, this.askedAt);
  }

  private forgetOldest(): void {
    const batch = this.outbox.shift() as Outgoing;
    this.outboxBytes -= batch.bytes;
    this.noteBatch(batch);
    this.host.onHandedOff(batch.entities);
  }

  private noteBatch(batch: Outgoing): void {
    this.host.ledger.note(`outbox\0${this.peer}\0${batch.first}`, () =>
      batch.first < this.forgotten ? undefined : batch,
    );
  }

  private noteCounts(): void {
    this.host.ledger.note(
      this.key,
      (): Counts => ({ posted: this.posted, taken: this.taken, peerVersion: this.peerVersion }),
    );
  }
}
