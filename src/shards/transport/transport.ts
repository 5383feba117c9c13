// What a realm needs of a broker. Neither half has to be reliable: a message may be lost, repeated or late, and the
// stored values may vanish. Whatever must last is in the shards' own checkpoints.

/** @internal How many subjects one message may have. */
export const MAX_SUBJECTS = 4;

/** A value in the broker's key-value store. */
export interface Stored {
  readonly value: Uint8Array;
  /** It changes with every write of the key, and is never 0. */
  readonly revision: number;
}

/** One process's connection to one realm. Subjects and keys consist of letters, digits, `-` and `_`. */
export interface Connection {
  /** The largest message that `publish` takes. */
  readonly maxBytes: number;
  /** How long to wait for an answer that may never come. */
  readonly patienceMs: number;
  /** Sends one message to the subscribers of up to four subjects, this connection included. It never throws or waits. */
  publish(subjects: readonly string[], message: Uint8Array): void;
  /** `receive` is never called from inside `publish`. */
  subscribe(subject: string, receive: (message: Uint8Array) => void): void;
  get(key: string): Promise<Stored | undefined>;
  /** With a `revision`, it writes only if the key still has that one, where 0 means absent. False if it did not write. */
  put(key: string, value: Uint8Array, revision?: number): Promise<boolean>;
  close(): Promise<void>;
}

/** A broker. `memoryTransport()` makes one, and a test can wrap it to inject faults. */
export interface Transport {
  connect(realm: string): Promise<Connection>;
}

/** @internal Any name, in the characters that subjects and keys allow. */
export function escapeName(name: string): string {
  return name.replace(/[^A-Za-z0-9-]/g, (character) => `_${character.charCodeAt(0).toString(16)}_`);
}
