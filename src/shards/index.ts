// hinterland/shards: one world across processes and machines.

export { connectGateway, type Gateway } from './clients/gateway.js';
export type { TravellingObserver, TravellingOptions } from './clients/travelling-observer.js';
export { joinRealm } from './join.js';
export type { ShardOptions } from './options.js';
export type { LandBox } from './realm/boxes.js';
export type { Plot } from './realm/land.js';
export type { Load } from './realm/protocol.js';
export type { ClaimOptions, Shard } from './shard.js';
export { inspectRealm, type MemberState, type RealmStats, type ShardStats } from './stats.js';
export type { RealmOptions } from './transport/connect.js';
export { memoryTransport } from './transport/memory.js';
export type { Connection, Stored, Transport } from './transport/transport.js';
