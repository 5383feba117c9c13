// What one observer's replica has been sent, and the rules for what it is sent next.

import type { Audience } from '../../../storage/schema/replication.js';
import { MAIN_SPACE_ID } from '../../../storage/space/space.js';
import { checksum } from '../wire/checksum.js';
import { Header, MAGIC, Order, SECTION_BITS, Section, TICK_FOLLOWS, VERSION, WORD_BYTES } from '../wire/format.js';
import { ticksBetween } from '../wire/prediction.js';
import type { BitWriter } from './bit-writer.js';
import type { Blockage } from './blockage.js';
import { NUMBER_MASK } from './layout.js';
import type { Mailbox } from './mailbox.js';
import type { Secrets } from './private-values.js';
import { Roster } from './roster.js';
import type { Tracks } from './tracks.js';

/** Changes to entities further than `beyond` are sent at most every `every` ticks. */
export interface Rate {
  /** The distance to an entity's body, from the observer or its nearest eye. */
  readonly beyond: number;
  /** A whole number of ticks. */
  readonly every: number;
}

/** The options of an observer that only packets heed. */
export interface Delivery {
  /** The ids in `owns` and `group` that are not hidden. */
  readonly audiences: ReadonlyMap<number, Audience>;
  /** Slowest first. */
  readonly rates: readonly Rate[];
  readonly maxBytes: number;
}

export const PLAIN_DELIVERY: Delivery = { audiences: new Map(), rates: [], maxBytes: Infinity };

export class Stream {
  delivery = PLAIN_DELIVERY;
  /** Added to the world's tick in its packets. */
  tickOffset = 0;
  mailbox: Mailbox | undefined = undefined;
  rosters: Roster[] = [];
  /** Made once it has `owns` or `group`. */
  secrets: Secrets | undefined = undefined;
  /** Ticks since the last whole packet, which never go back, and how many of them lie after the previous packet. */
  time = 0;
  elapsed = 0;
  /** Made once a packet has had no room for all that was due. */
  blockage: Blockage | undefined = undefined;
  /** The id of the space that the last `Section.space` named. */
  space = MAIN_SPACE_ID;
  /** Whether the last packet left out most of what was due. */
  isFarOverBudget = false;
  private packetCount = 0;
  private tick = 0;
  /** The last packet's checksum seeds the next one's, so that it fits nowhere else. */
  private seed = 0;
  private readonly serial: number;
  /** Tells its packets from another observer's, on any server, and yet is the same in a replay. */
  private source: number | undefined = undefined;

  /** `serial` counts the streams of one encoder. */
  constructor(serial: number) {
    this.serial = serial;
  }

  /** Of the packet in hand. */
  get number(): number {
    return this.packetCount & NUMBER_MASK;
  }

  get isPaced(): boolean {
    return this.delivery.rates.length > 0 || this.delivery.maxBytes < Infinity;
  }

  /** How many packets have left out what was first due in packet number `heldSince`. */
  packetsSince(heldSince: number): number {
    return (this.number - heldSince) & NUMBER_MASK;
  }

  /** As `Observer.prefetch`. */
  prefetch(): number {
    const { rosters } = this;
    const roster = rosters.length > 0 ? rosters[0].prefetch() : 0;
    return roster ^ this.seed ^ this.delivery.audiences.size ^ (this.secrets?.prefetch() ?? 0);
  }

  rosterOf(tracks: Tracks): Roster {
    const { rosters } = this;
    for (let at = 0; at < rosters.length; at++) if (rosters[at].tracks === tracks) return rosters[at];
    // In the order of the tables, so that a packet does not depend on which cluster was found first.
    const roster = new Roster(tracks);
    this.rosters = [...rosters, roster].sort((a, b) => a.ordinal - b.ordinal);
    return roster;
  }

  /** Those of some ids that the replica holds or is about to. */
  findInView(ids: readonly number[]): Set<number> {
    return new Set(this.rosters.flatMap((roster) => roster.findInView(ids)));
  }

  /** Lets go of every entity, as the replica does on a whole packet. */
  forget(): void {
    for (const roster of this.rosters.splice(0)) roster.release();
    this.secrets = this.blockage = undefined;
  }

  beginPacket(out: BitWriter, isWhole: boolean, tick: number): void {
    const gap = isWhole ? tick : tick - this.tick;
    const isNext = gap >= 0 && gap < TICK_FOLLOWS;
    out.reserve(Header.bytes);
    const { view, length: start } = out;
    view.setUint16(start + Header.magic, MAGIC, true);
    view.setUint8(start + Header.version, VERSION);
    view.setUint8(start + Header.flags, (isWhole ? 1 : 0) | ((isNext ? gap : TICK_FOLLOWS) << 1));
    view.setUint32(start + Header.number, this.packetCount, true);
    out.length += Header.bytes;
    if (!isNext) out.unsigned(tick, Order.coordinate);
    this.elapsed = isWhole ? 0 : ticksBetween(this.tick, tick);
    this.time = isWhole ? 0 : this.time + this.elapsed;
    this.tick = tick;
    if (!isWhole) return;
    this.seed = 0;
    this.space = MAIN_SPACE_ID;
    if (this.source === undefined) return;
    out.bits(Section.source, SECTION_BITS);
    out.i32(this.source);
  }

  endPacket(out: BitWriter, start: number): void {
    out.align();
    out.bits(0, ((start - out.length) & (WORD_BYTES - 1)) * 8);
    this.seed = checksum(out.view, start, out.length, this.seed);
    this.source ??= this.seed ^ this.serial;
    this.packetCount++;
    out.i32(this.seed);
  }
}
