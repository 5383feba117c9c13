// Everything that shards and gateways say to each other. A frame is sent once and may be lost. A letter travels in a
// link's frames, and takes effect exactly once.

import type { Letter } from '../../../query/interest/packets/mailbox.js';
import type { RoundedBox } from '../../../query/shapes/rounded-box.js';
import type { IdRange } from '../../../storage/entities/ids.js';
import type { FieldValue } from '../../../storage/entities/values.js';
import type { ObserverOptions } from '../../observers/observer-options.js';
import type { LandBox } from './boxes.js';
import type { Charter } from './charter.js';

/** What a shard holds, and what waits in it. */
export interface Load {
  /** The entities that it owns. */
  readonly entities: number;
  /** Other shards' entities that it can see. */
  readonly ghosts: number;
  /** The travelling observers that are there. */
  readonly observers: number;
  /** Hand-offs and other letters that their receivers have not saved yet. */
  readonly backlog: number;
  /** Messages and forwarded commands that have not been delivered yet. */
  readonly messages: number;
}

/** A shard's answer to a roll call. */
export interface Presence {
  readonly call: string;
  readonly session: string;
  /** The highest save count that it has seen from the caller. */
  readonly yourVersion: number;
  readonly freeIds: number;
  readonly load: Load;
  /** How many of its entities stand on its land. */
  readonly placed: number;
}

/** Consecutive letters, serialized. */
export interface Batch {
  /** The number of the first. */
  readonly first: number;
  readonly letters: Uint8Array[];
  /** Whether the receiver should take it in even if its game is not ticking. */
  isUrgent: boolean;
}

/** The first three count letters from the frame's receiver. It is a tuple, since every neighbour gets several a second. */
export type LinkFrame = readonly [
  received: number,
  taken: number,
  saved: number,
  /** How many of its own letters the sender knows the receiver to have saved. */
  forgotten: number,
  /** The sender's save count, and the highest that it has seen from the receiver. */
  version: number,
  yourVersion: number,
  wantsReply: boolean,
  batch?: Batch,
];

/** What is new of the entities of one table in one space, apart from plain moves. */
export type GhostRows = readonly [
  table: string,
  space: string,
  /** Rows of an id, a `Mask`, and the numeric columns that the mask names. */
  numbers: Float64Array,
  /** `start` is where the row starts in `numbers`. */
  blobs: readonly (readonly [start: number, column: string, value: string | Uint8Array])[],
];

export interface RemoteEvent {
  /** No other recent event of the realm has it. */
  readonly id: number;
  readonly bytes: Uint8Array;
  /** Its source's body, or the ball that it is heard in. */
  readonly space: string;
  readonly body: Pick<RoundedBox, 'minX' | 'minY' | 'minZ' | 'maxX' | 'maxY' | 'maxZ' | 'radius' | 'is3D'>;
  readonly source?: readonly [id: number, table: string, category: number];
}

/** What is empty at its end is left out. */
export type GhostFrame = readonly [
  serial: number,
  /** Of circles and of spheres, each from a `MoveWriter`. */
  moves: readonly Uint8Array[],
  rows?: readonly GhostRows[],
  /** The id of one that has died is negated. */
  gone?: readonly number[],
  events?: readonly RemoteEvent[],
  /** Set if the frame replaces all that came before: the ids that stay, besides those in `rows`. */
  kept?: readonly number[],
];

/** A gateway's messages for one entity. */
export interface Input {
  readonly id: number;
  readonly serial: number;
  /** The run of the shard that it is for. A later run cannot tell whether it was delivered, and drops it. */
  readonly run: number | undefined;
  readonly messages: readonly Uint8Array[];
}

/** How many of the messages for an entity were delivered, and where to try the rest. */
export interface Receipt {
  readonly id: number;
  readonly count: number;
  readonly next: string | undefined;
}

/** A gateway's wish for an observer's packets. */
export interface Attachment {
  readonly key: string;
  /** Names one unbroken stream of packets. */
  readonly serial: number;
  /** When the client attached. Of two gateways, the later one gets the packets. */
  readonly since: number;
  /** The tick of the last packet that the client got. */
  readonly tick: number | undefined;
  /** The `eventIds` of the client's last packets. */
  readonly heard?: readonly number[];
}

export interface Packet {
  readonly key: string;
  readonly serial: number;
  /** Its place in the stream, from 0. */
  readonly index: number;
  readonly tick: number;
  /** The entity that the observer follows. */
  readonly follow: number;
  readonly bytes: Uint8Array;
  /** Set by a shard that the observer has left: the events in `bytes` that its new shard may have too. */
  readonly eventIds?: readonly number[];
}

export interface Frames {
  rollCall: { readonly call: string };
  presence: Presence;
  askForIds: { readonly session: string };
  ids: { readonly session: string; readonly ranges: readonly IdRange[] };
  joined: null;
  charterChanged: { readonly digest: string };
  link: LinkFrame;
  ghosts: GhostFrame;
  resendGhosts: null;
  seek: { readonly ids: readonly number[]; readonly askedAt: number };
  /** For each id, for how many milliseconds the entity has surely not been there; or -1 if it is owned there. */
  sought: Frames['seek'] & { readonly absences: readonly number[]; readonly digest: string };
  inputs: readonly Input[];
  inputReceipts: readonly (Receipt & { readonly serial: number })[];
  /** The sender has these observers, which replace any earlier ones with their keys. */
  observed: readonly ObserverAge[];
  /** The sender has these observers too. A shard that has a later one answers with `observed`. Gateways ignore this. */
  mayBeReplaced: readonly ObserverAge[];
  /** A gateway looks for observers, a shard offers them, and the gateway attaches. */
  probe: readonly Attachment[];
  offer: readonly string[];
  attach: readonly Attachment[];
  detach: readonly { readonly key: string; readonly serial: number }[];
  /** The client has attached on another gateway since. */
  replaced: Pick<Attachment, 'key' | 'since'>;
  gatewayAlive: null;
  packets: readonly Packet[];
}

/** A whole entity. */
export interface EntityRecord {
  readonly id: number;
  readonly table: string;
  /** That of its table. */
  readonly version: number;
  /** For an entity that has no place, the name of a hidden space. */
  readonly space: string;
  /** For a parked entity, the space that it will return to, unless that has been dropped. */
  readonly returnsTo: string | undefined;
  readonly values: Readonly<Record<string, FieldValue>>;
}

/** A travelling observer. Its options name tables by their names. */
export interface ObserverRecord {
  readonly key: string;
  readonly madeAt: number;
  readonly options: ObserverOptions;
  /** In a hand-off: `Date.now()` when it left its last shard. */
  readonly leftAt?: number;
  /** If a client is attached: where, since when, and what it sees. */
  readonly client?: { readonly gateway: string; readonly since: number; readonly visible: readonly number[] };
  readonly events?: WaitingEvents;
}

export type ObserverAge = Pick<ObserverRecord, 'key' | 'madeAt'>;

/** The events in an observer's mailbox. */
export interface WaitingEvents {
  readonly letters: readonly (Letter & { readonly id: number | undefined })[];
  readonly lostCount: number;
}

export interface HandOff {
  /** The realm's version when it left. It may still be under way after an upgrade. */
  readonly realmVersion: number;
  readonly entity: EntityRecord;
  readonly observers: readonly ObserverRecord[];
}

export type LandRequest =
  /** Give the next slice of what you own in this box. */
  | { readonly kind: 'give'; readonly to: string; readonly space: string; readonly box: LandBox }
  /** Give about this many entities, with their land. */
  | { readonly kind: 'shed'; readonly to: string; readonly count: number }
  /** Only take note of the charter that comes with the request. */
  | { readonly kind: 'learn' };

export interface Letters {
  handOff: HandOff;
  parcel: { readonly id: number; readonly items: readonly Uint8Array[] };
  receipt: Receipt;
  land: { readonly charter: Charter; readonly space: string | null };
  request: { readonly ticket: string; readonly request: LandRequest; readonly charter: Charter };
  /** `count` is how many entities went with the land. */
  answer: { readonly ticket: string; readonly count: number; readonly charter: Charter };
}
