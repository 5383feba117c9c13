// What `shard.stats()` and `inspectRealm` report.

import { randomUUID } from 'node:crypto';
import { checkOptions } from '../../storage/base/checks.js';
import { fail } from '../../storage/base/errors.js';
import type { Engine } from './engine.js';
import type { Member } from './realm/charter.js';
import { Land, type Plot } from './realm/land.js';
import type { Load } from './realm/protocol.js';
import { callRoll, readCharter } from './realm/registry.js';
import { Wire } from './realm/wire.js';
import { connect, explainFailures, REALM_OPTION_NAMES, type RealmOptions } from './transport/connect.js';

/** `'silent'` has joined but does not answer: it has crashed, hangs or is cut off. `'left'` has called `leave()`. */
export type MemberState = 'active' | 'draining' | 'drained' | 'silent' | 'left';

/** The realm's land. */
export interface LandStats {
  /** The plots of 'main', and of each space in which land has been claimed. */
  readonly land: (Plot & { readonly space: string })[];
  /** The shard that owns every other space. */
  readonly defaultOwner: string;
}

/** What `shard.stats()` returns. The counts of hand-offs and traffic are since it joined. */
export interface ShardStats extends Load, LandStats {
  readonly name: string;
  /** Whether the broker answered when it was last asked, which is once a second. */
  readonly isConnected: boolean;
  /** Every shard, with how many letters from this one it has yet to save. Only a neighbour is noticed to be silent. */
  readonly members: { readonly name: string; readonly state: MemberState; readonly backlog: number }[];
  readonly arrivals: number;
  readonly departures: number;
  /** Messages of the broker's. One may hold several things, and go to several shards. */
  readonly framesSent: number;
  readonly bytesSent: number;
  readonly framesReceived: number;
  readonly bytesReceived: number;
}

/** What `inspectRealm` returns. */
export interface RealmStats extends LandStats {
  readonly cellSize: number;
  /** The version of the tables, and their names. */
  readonly version: number;
  readonly tables: string[];
  /** Only a shard that answers has a `load`. */
  readonly members: { readonly name: string; readonly state: MemberState; readonly load: Load | undefined }[];
}

function stateOf({ isJoined, role }: Member, isSilent: boolean): MemberState {
  if (!isJoined) return 'left';
  return isSilent ? 'silent' : role;
}

function landStatsOf(land: Land): LandStats {
  const spaces = [...new Set(['main', ...land.spaces])];
  return {
    land: spaces.flatMap((space) => land.plotsIn(space).map((plot) => ({ space, ...plot }))),
    defaultOwner: land.defaultOwner,
  };
}

/** @internal */
export function statsOf({ name, load, membership, links, handOffs, wire }: Engine): ShardStats {
  const members = membership.charter.members.map((member) => {
    const link = links.find(member.name);
    return { name: member.name, state: stateOf(member, link?.isSilent === true), backlog: link?.backlog ?? 0 };
  });
  const isConnected = membership.isConnected && !wire.isClosed;
  return { name, isConnected, ...load, members, ...landStatsOf(membership.land), ...handOffs.counts, ...wire.traffic };
}

/** Asks a realm for its members, land, load and backlog, without joining it. */
export async function inspectRealm(options: RealmOptions): Promise<RealmStats> {
  checkOptions(options, REALM_OPTION_NAMES, 'inspectRealm');
  const wire = new Wire(await connect(options), `visitor-${randomUUID()}`);
  try {
    const { charter } = await explainFailures(readCharter(wire));
    if (charter === undefined) fail('REALM_UNAVAILABLE', `no shard has founded a realm '${options.realm}' here`);
    const present = await callRoll(wire, charter);
    const members = charter.members.map((member) => {
      const load = present.get(member.name)?.load;
      return { name: member.name, state: stateOf(member, load === undefined), load };
    });
    const { cellSize, version, tables } = charter.rules;
    return {
      cellSize,
      version,
      tables: tables.map(([name]) => name),
      members,
      ...landStatsOf(new Land(charter.deeds)),
    };
  } finally {
    await wire.close();
  }
}
