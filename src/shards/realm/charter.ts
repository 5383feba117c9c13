// The charter describes a realm: its rules, its members and its land. Every shard keeps a copy, and so does the broker.
// Each part has one writer at a time and a number that only grows, so copies are merged by taking the newer of each.

import { createHash } from 'node:crypto';
import { fail } from '../../../storage/base/errors.js';
import { describeDifference, type FullSchema } from '../../../storage/schema/schema.js';
import { type Deed, keyOf, mergeDeeds } from './land.js';

/** Raised when shards of two releases could misread each other. */
export const PROTOCOL = 1;

/** A draining shard is giving its land away. A drained one has none, and is sent nothing. */
export type Role = 'active' | 'draining' | 'drained';

export interface Member {
  readonly name: string;
  /** Tells its directory from any other that tries the same name. */
  readonly directory: string;
  /** Tells one process from another that runs on a copy of the directory. */
  readonly session: string;
  /** The shard's save count when it wrote this entry. */
  readonly version: number;
  readonly border: number;
  readonly role: Role;
  /** False after `leave()`. A crash does not change it. */
  readonly isJoined: boolean;
  /** The shards for which it still had letters when it left. */
  readonly owes: readonly string[];
}

/** What all shards must agree on. */
export interface Rules {
  readonly protocol: number;
  readonly cellSize: number;
  /** The game raises it to change the tables. */
  readonly version: number;
  /** Sorted by name. */
  readonly tables: readonly (readonly [name: string, schema: FullSchema, version: number])[];
}

export interface Charter {
  /** Tells the realm from a later one with the same name. */
  readonly id: string;
  readonly foundedAt: number;
  readonly rules: Rules;
  /** Sorted by name. */
  readonly members: readonly Member[];
  readonly deeds: readonly Deed[];
}

export function byName(a: { readonly name: string }, b: { readonly name: string }): number {
  return a.name < b.name ? -1 : 1;
}

export function findMember(charter: Charter, name: string): Member | undefined {
  return charter.members.find((member) => member.name === name);
}

/** `changes` is another copy of the same realm's charter, or some new parts. */
export function mergeCharters(charter: Charter, changes: Partial<Charter>): Charter {
  const { rules = charter.rules, members = [], deeds } = changes;
  const newest = new Map(charter.members.map((member) => [member.name, member]));
  for (const member of members) {
    const other = newest.get(member.name) ?? member;
    const isNewer = member.version === other.version ? member.session >= other.session : member.version > other.version;
    if (isNewer) newest.set(member.name, member);
  }
  const known = new Set(deeds && charter.deeds.map(keyOf));
  const hasNewDeed = deeds?.some((deed) => !known.has(keyOf(deed)));
  return {
    ...charter,
    rules: rules.version > charter.rules.version ? rules : charter.rules,
    members: [...newest.values()].sort(byName),
    deeds: deeds && hasNewDeed ? mergeDeeds([...charter.deeds, ...deeds]) : charter.deeds,
  };
}

const digests = new WeakMap<Charter, string>();

/** The same for two copies that know the same. */
export function digestOf(charter: Charter): string {
  if (!digests.has(charter)) {
    const { id, rules, members, deeds } = charter;
    const parts = [id, rules.version, members.map((m) => [m.session, m.version]), deeds.map(keyOf)];
    digests.set(charter, createHash('sha256').update(JSON.stringify(parts)).digest('base64url').slice(0, 16));
  }
  return digests.get(charter) as string;
}

/** Throws unless a shard with these rules may join. A higher `version` brings its own tables. */
export function checkRules(realm: Rules, own: Rules): void {
  if (realm.protocol !== own.protocol)
    fail('REALM_MISMATCH', `the realm speaks protocol ${realm.protocol}, and this release speaks ${own.protocol}`);
  if (realm.cellSize !== own.cellSize)
    fail('REALM_MISMATCH', `the realm has cellSize ${realm.cellSize}, and this world has ${own.cellSize}`);
  if (own.version > realm.version) return;
  if (own.version < realm.version)
    fail('SCHEMA_MISMATCH', `the realm's tables have version ${realm.version}, and this shard's have ${own.version}`);
  const [theirs, ours] = [realm, own].map(
    ({ tables }) => new Map(tables.map(([name, schema, version]) => [name, { schema, version }])),
  );
  for (const name of new Set([...theirs.keys(), ...ours.keys()])) {
    const [known, declared] = [theirs.get(name), ours.get(name)];
    if (known === undefined) fail('SCHEMA_MISMATCH', `the realm has no table '${name}'; raise version to add one`);
    if (declared === undefined) fail('SCHEMA_MISMATCH', `the realm has a table '${name}'; declare it before joining`);
    const difference = describeDifference(known.schema, declared.schema);
    if (difference) fail('SCHEMA_MISMATCH', `the realm has a table '${name}', and its ${difference}`);
    // A table that was declared with no version, as in a world in memory, has 0.
    if (known.version === declared.version || known.version === 0 || declared.version === 0) continue;
    const versions = `table '${name}' has version ${known.version} in the realm, and ${declared.version} here`;
    fail('SCHEMA_MISMATCH', `${versions}; declare the same, or stop every shard and raise the version of joinRealm`);
  }
}
