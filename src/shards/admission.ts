// How a world becomes a member of a realm: by founding it, by being let in, or by coming back.
//
// Ids need no central counter. The founder starts with all of them, and a running shard gives each newcomer a share of
// its own, saving that before it tells. So an id is in one shard's ranges at most, whatever the broker forgets.

import { randomUUID } from 'node:crypto';
import { fail, HinterlandError } from '../../storage/base/errors.js';
import { ALL_IDS, type IdRange } from '../../storage/entities/ids.js';
import type { World } from '../world/world.js';
import type { Ledger } from './delivery/ledger.js';
import { CHARTER_RECORD } from './delivery/membership.js';
import type { Saver } from './delivery/saver.js';
import { tableVersion } from './entities/records.js';
import type { ShardSettings } from './options.js';
import { EVERYWHERE } from './realm/boxes.js';
import {
  byName,
  type Charter,
  checkRules,
  findMember,
  type Member,
  mergeCharters,
  PROTOCOL,
  type Rules,
} from './realm/charter.js';
import type { Presence } from './realm/protocol.js';
import { callRoll, readCharter, readVersion, sleep, writeCharter } from './realm/registry.js';
import type { Wire } from './realm/wire.js';

/** What a directory remembers of itself. */
interface Identity {
  readonly directory: string;
  /** The realm that its ids are from. */
  readonly realmId?: string;
}

const IDENTITY_RECORD = 'identity';
const RETRY_MS = 10;

export function staleError(name: string): HinterlandError {
  const danger = 'joining would double the entities that it has handed off since';
  return new HinterlandError(
    'STALE_SHARD',
    `the directory of shard '${name}' is older than the realm remembers, as a restored backup is; ${danger}`,
  );
}

export class Admission {
  private readonly world: World;
  private readonly settings: ShardSettings;
  private readonly wire: Wire;
  private readonly ledger: Ledger;
  private readonly saver: Saver;
  private readonly session = randomUUID();
  private readonly rules: Rules;
  /** The save count that the directory came with. */
  private readonly firstVersion: number;
  private identity: Identity;

  constructor(world: World, settings: ShardSettings, wire: Wire, ledger: Ledger, saver: Saver) {
    this.world = world;
    this.settings = settings;
    this.wire = wire;
    this.ledger = ledger;
    this.saver = saver;
    this.firstVersion = saver.version;
    this.identity = ledger.get<Identity>(IDENTITY_RECORD) ?? { directory: randomUUID() };
    const tables = world.tables
      .sort(byName)
      .map(({ name, schema }) => [name, schema, tableVersion(world, name)] as const);
    this.rules = { protocol: PROTOCOL, cellSize: world.cellSize, version: settings.version, tables };
  }

  /** Returns a charter that lists this shard, and that both the broker and the world's disk have. */
  async run(): Promise<Charter> {
    const { realm, timeout } = this.settings;
    for (const deadline = performance.now() + timeout; performance.now() < deadline; await sleep(RETRY_MS)) {
      const charter = await this.attempt();
      if (charter === undefined) continue;
      this.ledger.note(CHARTER_RECORD, () => charter);
      await this.saver.save();
      return charter;
    }
    return fail(
      'REALM_UNAVAILABLE',
      `realm '${realm}' let no shard in for ${timeout} ms; a new shard needs one that is running`,
    );
  }

  /** Undefined if it has to be tried again. */
  private async attempt(): Promise<Charter | undefined> {
    const { wire } = this;
    const { charter: stored, revision } = await readCharter(wire);
    const saved = this.ledger.get<Charter>(CHARTER_RECORD);
    if (stored !== undefined && (this.identity.realmId ?? stored.id) !== stored.id)
      fail(
        'REALM_MISMATCH',
        `this world is a shard of another realm than the one that is called '${this.settings.realm}' here`,
      );
    const known = stored && saved ? mergeCharters(stored, saved) : (stored ?? saved);
    if (known !== undefined) this.checkCharter(known);
    wire.realmId = known?.id;
    const present = await callRoll(wire, known);
    // The broker has lost its data, and the running shards are about to store the charter again.
    if (known === undefined && present.size > 0) return undefined;
    if (known === undefined) return this.found();

    await this.checkPresent(known, present);
    if (this.identity.realmId === undefined && !(await this.getIds(known, present))) return undefined;
    const self = this.newEntry();
    await this.saver.save();
    // Others may have joined meanwhile.
    const latest = await readCharter(wire);
    if (latest.revision !== revision && latest.charter?.id !== known.id) return undefined;
    const merged = mergeCharters(known, latest.charter ?? {});
    this.checkCharter(merged);
    const charter = mergeCharters(merged, { rules: this.rules, members: [self] });
    return (await writeCharter(wire, charter, latest.revision)) ? charter : undefined;
  }

  private async found(): Promise<Charter | undefined> {
    const { name } = this.settings;
    const id = this.identity.realmId ?? randomUUID();
    const members = [this.newEntry()];
    // The directory must know itself before the broker knows it, or a crash here would lock it out.
    this.remember(this.identity);
    await this.saver.save();
    const deeds = [{ ...EVERYWHERE, space: null, owner: name, epoch: 0 }];
    const charter = { id, foundedAt: Date.now(), rules: this.rules, members, deeds };
    if (!(await writeCharter(this.wire, charter, 0))) return undefined;
    this.adopt(id, this.world.store.ids.ranges ?? ALL_IDS);
    return charter;
  }

  private checkCharter(charter: Charter): void {
    const { name } = this.settings;
    const { directory } = this.identity;
    checkRules(charter.rules, this.rules);
    const own = charter.members.find((member) => member.directory === directory);
    if (own !== undefined && own.name !== name)
      fail('REALM_MISMATCH', `this world is shard '${own.name}', not '${name}'`);
    if (own === undefined && findMember(charter, name) !== undefined)
      fail(
        'NAME_IN_USE',
        `the realm has a shard '${name}' with another directory; open that one, or choose a new name`,
      );
  }

  private async checkPresent(charter: Charter, present: Map<string, Presence>): Promise<void> {
    const { name } = this.settings;
    if (present.has(name)) fail('NAME_IN_USE', `a shard '${name}' is running already`);
    if (this.rules.version > charter.rules.version && present.size > 0)
      fail(
        'SCHEMA_MISMATCH',
        `the tables can change only once every shard has stopped; ${[...present.keys()]} still run`,
      );
    const entry = findMember(charter, name);
    const seen = [...present.values()].map(({ yourVersion }) => yourVersion);
    const written = entry === undefined || entry.session === this.session ? 0 : entry.version;
    if (entry && Math.max(written, await readVersion(this.wire), ...seen) > this.firstVersion) throw staleError(name);
  }

  /** False if no shard has answered. */
  private async getIds(charter: Charter, present: Map<string, Presence>): Promise<boolean> {
    const { wire, session, world } = this;
    // Only a founder is in the charter before it has saved its ids.
    if (findMember(charter, wire.name) !== undefined) return this.adopt(charter.id, ALL_IDS);
    const checkEmpty = (): void => {
      if (world.size + world.commands.size > 0)
        fail(
          'REALM_MISMATCH',
          'a new shard must be empty, since its ids would clash with the realm; spawn after joining',
        );
    };
    checkEmpty();
    const [sponsor] = [...present].sort(([a, x], [b, y]) => y.freeIds - x.freeIds || (a < b ? -1 : 1))[0] ?? [];
    if (sponsor === undefined) return false;
    let ranges: readonly IdRange[] | undefined;
    const stopListening = wire.on('ids', (answer) => {
      if (answer.session === session) ranges = answer.ranges;
    });
    wire.send(sponsor, 'askForIds', { session });
    for (let waited = 0; ranges === undefined && waited < wire.connection.patienceMs * 2; waited += RETRY_MS)
      await sleep(RETRY_MS);
    stopListening();
    checkEmpty();
    return ranges !== undefined && this.adopt(charter.id, ranges);
  }

  private adopt(realmId: string, ranges: readonly IdRange[]): true {
    this.world.store.ids.restrictTo(ranges);
    this.remember({ ...this.identity, realmId });
    return true;
  }

  private remember(identity: Identity): void {
    this.identity = identity;
    this.ledger.note(IDENTITY_RECORD, () => identity);
  }

  private newEntry(): Member {
    const { session, settings, identity, saver } = this;
    const { name, border } = settings;
    const version = saver.nextVersion();
    return { name, directory: identity.directory, session, version, border, role: 'active', isJoined: true, owes: [] };
  }
}
