// Finding out about a realm: what the broker has stored, and who answers now.

import { Buffer } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import { deserialize, serialize } from 'node:v8';
import { escapeName } from '../transport/transport.js';
import { type Charter, digestOf } from './charter.js';
import type { Presence } from './protocol.js';
import type { Wire } from './wire.js';

const CHARTER_KEY = 'charter';
const DIGEST_KEY = 'digest';
/** A roll call is repeated this many times within the connection's patience, in case one is lost. */
const CALLS = 3;

export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

export async function readCharter({ connection }: Wire): Promise<{ charter?: Charter; revision: number }> {
  const stored = await connection.get(CHARTER_KEY);
  return { charter: stored && deserialize(stored.value), revision: stored?.revision ?? 0 };
}

/** False if someone else has written since `revision`. */
export async function writeCharter(wire: Wire, charter: Charter, revision: number): Promise<boolean> {
  if (!(await wire.connection.put(CHARTER_KEY, serialize(charter), revision))) return false;
  wire.broadcast('charterChanged', { digest: digestOf(charter) });
  return true;
}

/** The digest is stored apart, so that a shard's regular check costs the same in a realm of any size. */
export async function readDigest({ connection }: Wire): Promise<string | undefined> {
  const stored = await connection.get(DIGEST_KEY);
  return stored && Buffer.from(stored.value).toString();
}

export function writeDigest({ connection }: Wire, charter: Charter): Promise<boolean> {
  return connection.put(DIGEST_KEY, Buffer.from(digestOf(charter)));
}

/** The last save count that the shard of this name has stored, or 0. */
export async function readVersion({ connection, name }: Wire): Promise<number> {
  const stored = await connection.get(`version-${escapeName(name)}`);
  return stored === undefined ? 0 : deserialize(stored.value);
}

export function writeVersion({ connection, name }: Wire, version: number): Promise<boolean> {
  return connection.put(`version-${escapeName(name)}`, serialize(version));
}

/** The shards that are running, by name. With a charter, it returns as soon as all who have joined have answered. */
export async function callRoll(wire: Wire, charter: Charter | undefined): Promise<Map<string, Presence>> {
  const call = randomUUID();
  const answers = new Map<string, Presence>();
  const isComplete = (): boolean => charter?.members.every((m) => !m.isJoined || answers.has(m.name)) ?? false;
  let wake = (): void => {};
  const stopListening = wire.on('presence', (presence, { name }) => {
    if (presence.call === call) answers.set(name, presence);
    if (isComplete()) wake();
  });
  for (let calls = 0; calls < CALLS && !isComplete(); calls++) {
    wire.broadcast('rollCall', { call });
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      wake = resolve;
      timer = setTimeout(resolve, wire.connection.patienceMs / CALLS);
    });
    clearTimeout(timer);
  }
  stopListening();
  return answers;
}
