// A realm on NATS: core subjects carry its messages, and one JetStream key-value bucket holds its values.

import type { KV } from '@nats-io/kv';
import type { NatsConnection } from '@nats-io/transport-node';
import { fail, HinterlandError } from '../../../storage/base/errors.js';
import { importOptional } from '../../../storage/lmdb/file/failures.js';
import { BucketElection } from './bucket-election.js';
import { type Connection, escapeName, MAX_SUBJECTS, type Stored } from './transport.js';

/** A shard outlives any outage of the server, and notices a silent one within about ten seconds. */
const CLIENT_DEFAULTS = {
  maxReconnectAttempts: -1,
  reconnectTimeWait: 200,
  pingInterval: 2000,
  maxPingOut: 5,
  ignoreAuthErrorAbort: true,
};
/** JetStream's error codes. */
const STREAM_NOT_FOUND = 10059;
const WRONG_REVISION = 10071;
/** Before this version, two writers could both win a compare-and-set on a replicated bucket. */
const FIRST_SAFE_REPLICATION = '2.9.21';
const OLDEST_SERVER = '2.9.0';
const DEFAULT_MAX_BYTES = 2 ** 20;
const NO_SUBJECT = '-';

function hasCode(error: unknown, code: number): boolean {
  return (error as { code?: unknown }).code === code;
}

function isOlder(version: string, other: string): boolean {
  return version.localeCompare(other, 'en', { numeric: true }) < 0;
}

class NatsRealm implements Connection {
  /** Longer than the other shards take to reconnect after the server has restarted. */
  readonly patienceMs = 600;
  private readonly client: NatsConnection;
  private readonly prefix: string;
  private readonly bucket: KV;
  private readonly createBucket: () => Promise<unknown>;
  private readonly election: BucketElection;
  private isConnected = true;

  constructor(client: NatsConnection, prefix: string, bucket: KV, createBucket: () => Promise<unknown>) {
    this.client = client;
    this.prefix = prefix;
    this.bucket = bucket;
    this.createBucket = createBucket;
    this.election = new BucketElection(client, `${prefix}election`);
    void this.followStatus();
  }

  /** The server that it reconnects to may have another limit. */
  get maxBytes(): number {
    return this.client.info?.max_payload ?? DEFAULT_MAX_BYTES;
  }

  publish(subjects: readonly string[], message: Uint8Array): void {
    // The client would buffer without limit while it reconnects.
    if (this.isConnected && !this.client.isClosed())
      this.client.publish(
        this.join((at) => subjects[at] ?? NO_SUBJECT),
        message,
      );
  }

  subscribe(subject: string, receive: (message: Uint8Array) => void): void {
    for (let place = 0; place < MAX_SUBJECTS; place++) {
      const pattern = this.join((at) => (at === place ? subject : '*'));
      this.client.subscribe(pattern, { callback: (error, message) => void (error ?? receive(message.data)) });
    }
  }

  async get(key: string): Promise<Stored | undefined> {
    try {
      const entry = await this.bucket.get(key);
      return entry?.operation === 'PUT' ? entry : undefined;
    } catch (error) {
      if (hasCode(error, STREAM_NOT_FOUND)) return undefined;
      throw error;
    }
  }

  async put(key: string, value: Uint8Array, revision?: number): Promise<boolean> {
    const write = (): Promise<boolean> =>
      this.bucket.put(key, value, { previousSeq: revision }).then(
        () => true,
        (error) => (hasCode(error, WRONG_REVISION) ? false : Promise.reject(error)),
      );
    // The realm may be new, or the server may have lost its data.
    return write().catch(async () => {
      await this.election.stand();
      return write().catch(() => this.election.hasWon && this.createBucket().then(write));
    });
  }

  async close(): Promise<void> {
    await this.client.close();
  }

  /** A message's subjects are the last tokens of one NATS subject, and a subscriber looks for its own in each place. */
  private join(tokenAt: (place: number) => string): string {
    let subject = this.prefix + tokenAt(0);
    for (let place = 1; place < MAX_SUBJECTS; place++) subject += `.${tokenAt(place)}`;
    return subject;
  }

  private async followStatus(): Promise<void> {
    for await (const { type } of this.client.status()) {
      if (type === 'disconnect' || type === 'reconnect') this.isConnected = type === 'reconnect';
    }
  }
}

async function checkServer({ info }: NatsConnection, bucket: KV): Promise<void> {
  const version = info?.version ?? '0';
  if (isOlder(version, OLDEST_SERVER))
    fail('UNSAFE_SERVER', `a realm needs nats-server ${OLDEST_SERVER} or later, and this one is ${version}`);
  if (info?.jetstream !== true) fail('UNSAFE_SERVER', 'a realm needs JetStream; start nats-server with -js');
  const status = await bucket
    .status()
    .catch((error) => (hasCode(error, STREAM_NOT_FOUND) ? undefined : Promise.reject(error)));
  if (status !== undefined && status.replicas > 1 && isOlder(version, FIRST_SAFE_REPLICATION)) {
    const remedy = `use ${FIRST_SAFE_REPLICATION} or later, or one replica`;
    fail('UNSAFE_SERVER', `on nats-server ${version}, two writers can both win in a replicated bucket; ${remedy}`);
  }
}

/** `options` go to the NATS client as they are. */
export async function connectToNats(servers: string[], options: object, realm: string): Promise<Connection> {
  const { connect } = await importOptional<typeof import('@nats-io/transport-node')>(
    '@nats-io/transport-node',
    'a realm',
  );
  const { Kvm } = await importOptional<typeof import('@nats-io/kv')>('@nats-io/kv', 'a realm');
  const name = escapeName(realm);
  let client: NatsConnection | undefined;
  try {
    client = await connect({ ...CLIENT_DEFAULTS, ...options, servers, noEcho: false });
    const buckets = new Kvm(client);
    // Reading from the stream's leader, and not from any replica, shows a shard its own writes.
    const settings = { allow_direct: false };
    const bucket = await buckets.open(`hinterland-${name}`, { ...settings });
    await checkServer(client, bucket);
    return new NatsRealm(client, `hinterland.${name}.`, bucket, () => buckets.create(`hinterland-${name}`, settings));
  } catch (cause) {
    await client?.close();
    if (cause instanceof HinterlandError) throw cause;
    const where = servers.map((server) => server.replace(/[^/]*@/, '')).join(', ');
    const message = `cannot use a NATS server at ${where}: ${(cause as Error).message}`;
    throw new HinterlandError('REALM_UNAVAILABLE', `${message}; is 'nats-server -js' running there?`, { cause });
  }
}
