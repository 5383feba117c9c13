// A shard's copy of the charter, kept in step with the broker's.

import { HinterlandError } from '../../../storage/base/errors.js';
import { boxOf, type LandBox } from '../realm/boxes.js';
import { type Charter, digestOf, findMember, type Member, mergeCharters } from '../realm/charter.js';
import { Land } from '../realm/land.js';
import { readCharter, readDigest, writeCharter, writeDigest, writeVersion } from '../realm/registry.js';
import type { Wire } from '../realm/wire.js';
import type { Ledger } from './ledger.js';
import type { Saver } from './saver.js';

export const CHARTER_RECORD = 'charter';

export class Membership {
  /** All that this shard knows, with changes of its own that may not be on disk yet. */
  charter: Charter;
  land: Land;
  /** Whether the broker answered the last time that it was asked. */
  isConnected = true;
  /** What others may be told. */
  private published: Charter;
  private readonly wire: Wire;
  private readonly ledger: Ledger;
  private readonly saver: Saver;
  private readonly session: string;
  private readonly onExpelled: (error: HinterlandError) => void;
  private storedVersion = 0;
  private syncing: Promise<void> | undefined = undefined;
  private needsSync = false;
  private isChecking = false;

  /** `onExpelled` runs if this shard may no longer act as a member. */
  constructor(
    wire: Wire,
    ledger: Ledger,
    saver: Saver,
    charter: Charter,
    onExpelled: (error: HinterlandError) => void,
  ) {
    this.wire = wire;
    this.ledger = ledger;
    this.saver = saver;
    this.onExpelled = onExpelled;
    this.charter = this.published = charter;
    this.land = new Land(charter.deeds);
    this.session = this.self.session;
    saver.participants.push(() => {
      const saved = this.charter;
      return () => {
        const before = digestOf(this.published);
        this.published = mergeCharters(this.published, saved);
        if (digestOf(this.published) !== before) void this.sync();
      };
    });
    wire.on('charterChanged', ({ digest }) => void (digest === digestOf(this.published) || this.sync()));
  }

  get self(): Member {
    return findMember(this.charter, this.wire.name) as Member;
  }

  /** Whether a change of its own waits for a checkpoint. */
  get hasUnsavedChanges(): boolean {
    return digestOf(this.charter) !== digestOf(this.published);
  }

  /** Takes in a copy that another shard has saved. */
  learn(other: Charter): void {
    if (digestOf(other) === digestOf(this.published)) return;
    const { rules } = this.charter;
    this.published = mergeCharters(this.published, other);
    this.change(other);
    const { name, session } = this.self;
    if (session !== this.session)
      this.onExpelled(new HinterlandError('NAME_IN_USE', `another process has joined the realm as '${name}'`));
    if (other.rules.version > rules.version)
      this.onExpelled(new HinterlandError('SCHEMA_MISMATCH', "another shard has changed the realm's tables"));
  }

  /** Others hear of it after the next save. */
  updateSelf(changes: Partial<Pick<Member, 'role' | 'isJoined' | 'owes'>>): void {
    this.change({ members: [{ ...this.self, ...changes, version: this.saver.nextVersion() }] });
  }

  /** This shard must own all of that land. */
  writeDeed(owner: string, space: string | null, box: LandBox): void {
    this.change({ deeds: [{ ...boxOf(box), space, owner, epoch: this.charter.deeds[0].epoch + 1 }] });
  }

  /** Notices a change whose announcement was lost, or a broker that has lost its data. */
  async check(): Promise<void> {
    if (this.isChecking) return;
    this.isChecking = true;
    try {
      if ((await readDigest(this.wire)) !== digestOf(this.published)) {
        this.storedVersion = 0;
        await this.sync();
      } else this.isConnected = true;
      const { savedVersion } = this.saver;
      if (savedVersion > this.storedVersion && (await writeVersion(this.wire, savedVersion)))
        this.storedVersion = savedVersion;
    } catch {
      this.isConnected = false;
    }
    this.isChecking = false;
  }

  /** Merges its charter and the broker's, both ways. It never rejects: `check` tries again after a failure. */
  sync(): Promise<void> {
    this.needsSync = true;
    this.syncing ??= this.syncWhileNeeded().finally(() => {
      this.syncing = undefined;
    });
    return this.syncing;
  }

  private async syncWhileNeeded(): Promise<void> {
    try {
      while (this.needsSync) {
        this.needsSync = false;
        if (!(await this.syncOnce())) this.needsSync = true;
      }
      this.isConnected = true;
    } catch {
      this.isConnected = false;
    }
  }

  /** False if another shard wrote first. */
  private async syncOnce(): Promise<boolean> {
    const { wire } = this;
    const { charter: stored, revision } = await readCharter(wire);
    if (wire.isClosed) return true;
    if (stored?.id === this.charter.id) this.learn(stored);
    else if (stored !== undefined && stored.foundedAt <= this.charter.foundedAt) {
      // This realm was founded while the broker had lost the true one, whose shards have now stored it again.
      this.onExpelled(new HinterlandError('REALM_MISMATCH', 'an older realm of the same name has come back'));
      return true;
    }
    const { published } = this;
    const isStored = stored !== undefined && digestOf(stored) === digestOf(published);
    if (!isStored && !(await writeCharter(wire, published, revision))) return false;
    if (!isStored || (await readDigest(wire)) !== digestOf(published)) await writeDigest(wire, published);
    return true;
  }

  private change(changes: Partial<Charter>): void {
    const { deeds } = this.charter;
    this.charter = mergeCharters(this.charter, changes);
    if (this.charter.deeds !== deeds) this.land = new Land(this.charter.deeds);
    this.ledger.note(CHARTER_RECORD, () => this.charter);
  }
}
