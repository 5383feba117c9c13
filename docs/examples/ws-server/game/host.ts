import type { Observer, ObserverOptions, Space } from 'hinterland';
import type { TravellingObserver } from 'hinterland/shards';
import type { Message } from './messages.js';

type View = Observer | TravellingObserver;

/** What the game needs from the process that runs it. A `Shard` has all of this, and so has `Alone`. */
export interface Host {
  readonly name: string;
  ownerAt(x: number, y: number, space: Space): string;
  send(id: number, message: Message): void;
  observe(key: string, options: ObserverOptions & { follow: number }): View;
  observer(key: string): View | undefined;
}

/** What the sockets need from the game. A `Gateway` has all of this, and so has `Alone`. */
export interface Door {
  send(id: number, message: Message): void;
  attach(key: string, onPacket: (packet: Uint8Array, follow: number) => void): () => void;
}
