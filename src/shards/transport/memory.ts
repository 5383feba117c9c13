import type { Connection, Stored, Transport } from './transport.js';

type Receiver = (message: Uint8Array) => void;

interface Broker {
  readonly receivers: Map<string, Set<Receiver>>;
  readonly values: Map<string, Stored>;
}

function connectTo({ receivers, values }: Broker): Connection {
  const subscriptions: (() => void)[] = [];
  return {
    maxBytes: 2 ** 20,
    patienceMs: 30,
    publish(subjects, message) {
      queueMicrotask(() => {
        for (const subject of subjects) for (const receive of receivers.get(subject) ?? []) receive(message);
      });
    },
    subscribe(subject, receive) {
      const group = receivers.get(subject) ?? new Set();
      receivers.set(subject, group.add(receive));
      subscriptions.push(() => group.delete(receive));
    },
    get: async (key) => values.get(key),
    async put(key, value, revision) {
      const present = values.get(key)?.revision ?? 0;
      if (revision !== undefined && revision !== present) return false;
      values.set(key, { value, revision: present + 1 });
      return true;
    },
    async close() {
      for (const unsubscribe of subscriptions) unsubscribe();
    },
  };
}

/** A broker inside this process, for tests and for a first try. Give the same one to every shard and gateway. */
export function memoryTransport(): Transport {
  const brokers = new Map<string, Broker>();
  return {
    async connect(realm) {
      const broker = brokers.get(realm) ?? { receivers: new Map(), values: new Map() };
      brokers.set(realm, broker);
      return connectTo(broker);
    },
  };
}
