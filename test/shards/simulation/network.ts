// A broker that drops, delays, repeats and partitions by a seed. Its delays are timers, so it runs on a fake clock.

import { type Connection, memoryTransport, type Transport } from 'hinterland/shards';
import type { Random } from '../../support/random.js';

export interface Faults {
  readonly drop: number;
  readonly repeat: number;
  /** The chance that a message is held back, and so overtaken. */
  readonly delay: number;
}

export const NO_FAULTS: Faults = { drop: 0, repeat: 0, delay: 0 };
const MAX_DELAY_MS = 400;

const after = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

export class Network {
  faults = NO_FAULTS;
  /** The nodes that cannot reach the broker. */
  readonly cutOff = new Set<string>();
  private readonly messages = memoryTransport();
  private values = memoryTransport();

  constructor(private readonly random: Random) {}

  loseData(): void {
    this.values = memoryTransport();
  }

  transportOf(node: string): Transport {
    return { connect: async (realm) => this.wrap(node, realm, await this.messages.connect(realm)) };
  }

  private wrap(node: string, realm: string, inner: Connection): Connection {
    const { random, cutOff } = this;
    let isClosed = false;
    const reach = async () => {
      await after(1);
      if (isClosed || cutOff.has(node) || random.chance(this.faults.drop / 4)) throw new Error('timeout');
    };
    // A request may fail before or after it has taken effect.
    const request = async <Result>(call: (store: Connection) => Promise<Result>) => {
      await reach();
      const result = await call(await this.values.connect(realm));
      await reach();
      return result;
    };
    return {
      // Small, so that large frames go in pieces.
      maxBytes: 8192,
      patienceMs: 150,
      publish(subjects, message) {
        if (!cutOff.has(node)) inner.publish(subjects, message);
      },
      subscribe: (subject, receive) =>
        inner.subscribe(subject, (message) => {
          const { drop, repeat, delay } = this.faults;
          if (cutOff.has(node) || random.chance(drop)) return;
          for (let copies = random.chance(repeat) ? 2 : 1; copies > 0; copies--) {
            if (random.chance(delay)) setTimeout(() => isClosed || receive(message), random.integer(1, MAX_DELAY_MS));
            else receive(message);
          }
        }),
      get: (key) => request((store) => store.get(key)),
      put: (key, value, revision) => request((store) => store.put(key, value, revision)),
      close() {
        isClosed = true;
        return inner.close();
      },
    };
  }
}
