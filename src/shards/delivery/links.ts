// All of a shard's links, and the letters on them as typed values.

import { deserialize, serialize } from 'node:v8';
import type { Letters } from '../realm/protocol.js';
import type { Wire } from '../realm/wire.js';
import type { Ledger } from './ledger.js';
import { Link, type LinkHost } from './link.js';
import type { Saver } from './saver.js';

type LetterKind = keyof Letters;
type Handler<K extends LetterKind> = (body: Letters[K], peer: string) => void;

/** Moving land must work while a game awaits it and does not tick. */
const URGENT_KINDS: readonly LetterKind[] = ['land', 'request', 'answer'];

export function packLetter<K extends LetterKind>(kind: K, body: Letters[K]): Uint8Array {
  return serialize([kind, body]);
}

export class Links implements LinkHost {
  readonly wire: Wire;
  readonly ledger: Ledger;
  onHandedOff: (ids: readonly number[]) => void = () => {};
  private readonly saver: Saver;
  private readonly byPeer = new Map<string, Link>();
  private readonly handlers = new Map<LetterKind, Handler<never>>();

  /** `onBehind` runs if a peer shows that this directory is older than it should be. */
  constructor(wire: Wire, ledger: Ledger, saver: Saver, onBehind: (peer: string) => void) {
    this.wire = wire;
    this.ledger = ledger;
    this.saver = saver;
    for (const [key] of ledger.entries('link\0')) this.to(key.slice(0, -1));
    saver.participants.push(() => {
      const followUps = this.all.map((link) => link.seal());
      return () => {
        for (const followUp of followUps) followUp();
      };
    });
    wire.on('link', (frame, { name, run }) => {
      const link = this.to(name);
      if (link.isBehind(frame)) onBehind(name);
      else link.receive(frame, run);
    });
  }

  get savedVersion(): number {
    return this.saver.savedVersion;
  }

  get all(): Link[] {
    return [...this.byPeer.values()];
  }

  get backlog(): number {
    return this.all.reduce((sum, link) => sum + link.backlog, 0);
  }

  find(peer: string): Link | undefined {
    return this.byPeer.get(peer);
  }

  to(peer: string): Link {
    if (!this.byPeer.has(peer)) this.byPeer.set(peer, new Link(this, peer));
    return this.byPeer.get(peer) as Link;
  }

  on<K extends LetterKind>(kind: K, handler: Handler<K>): void {
    this.handlers.set(kind, handler);
  }

  post<K extends LetterKind>(peer: string, kind: K, body: Letters[K]): void {
    this.to(peer).post(packLetter(kind, body), URGENT_KINDS.includes(kind));
  }

  /** Runs the handler of each letter that has come. `guard` must catch what a handler throws. */
  takeLetters(guard: (work: () => void) => void): void {
    for (const link of this.all) {
      link.takeLetters((letter) =>
        guard(() => {
          const [kind, body] = deserialize(letter);
          (this.handlers.get(kind) as Handler<LetterKind>)(body, link.peer);
        }),
      );
    }
  }
}
