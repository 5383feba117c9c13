// The other shards' entities that this one can see.
//
// A ghost lives for as long as any shard lists it, or this shard has only just handed it off. The old owner goes on
// listing an entity until the new one has had time to, so a ghost never flickers when it changes hands.

import type { Archetype } from '../../../storage/schema/archetype.js';
import { despawnGhost, moveGhosts, updateGhost } from '../../../storage/writes/ghosts.js';
import type { Table } from '../../tables/table.js';
import type { Context } from '../delivery/context.js';
import { findMember } from '../realm/charter.js';
import type { GhostFrame, GhostRows, RemoteEvent } from '../realm/protocol.js';
import { layoutOf, Mask, putNumbers } from './ghost-rows.js';
import { AXES_OF_LISTS, MoveReader } from './move-coding.js';
import { unpackEvent } from './remote-events.js';
import { Survivors } from './survivors.js';

/** A shard that falls further behind than this starts again from a whole frame. */
const MAX_WAITING_FRAMES = 64;
const RESEND_MS = 200;
/** A neighbour with ghosts here sends a frame more often than this. */
const SILENCE_MS = 1500;
/** For how many steps a ghost is kept after its new owner has taken it in. */
const LINGER_STEPS = 4;

/** One shard's stream of ghosts to this one. */
class Source {
  readonly name: string;
  readonly ids = new Set<number>();
  /** Those of `ids` that another source has listed since. Their changes are ignored. */
  readonly overruled = new Set<number>();
  readonly moveReaders = AXES_OF_LISTS.map((axes) => new MoveReader(axes));
  frames: GhostFrame[] = [];
  run = 0;
  /** The serial of the last frame that was applied. */
  serial = 0;
  isBroken = false;
  heardAt = 0;
  askedAt = -Infinity;
  prunedAt = -Infinity;

  constructor(name: string) {
    this.name = name;
  }
}

/** An entity that this shard has handed off lately. */
interface Departure {
  readonly to: string;
  /** How many letters the receiver must take in to have it. */
  readonly position: number;
  forgetAt: number;
}

export class Ghosts {
  readonly departures = new Map<number, Departure>();
  private readonly context: Context;
  private readonly sources = new Map<string, Source>();
  /** For each listed id, the source that listed it last. Only that one's changes count. */
  private readonly writers = new Map<number, Source>();
  private readonly survivors = new Survivors();
  private readonly onEvent: (id: number, bytes: Uint8Array) => void;

  /** `onEvent` runs for each of the neighbours' events. */
  constructor(context: Context, onEvent: (id: number, bytes: Uint8Array) => void) {
    this.context = context;
    this.onEvent = onEvent;
    context.wire.on('ghosts', (frame, { name, run }) => this.receive(frame, name, run));
  }

  /** The shard that has an entity, as far as its ghost tells. */
  ownerOf(id: number): string | undefined {
    return this.departures.get(id)?.to ?? this.writers.get(id)?.name;
  }

  isAliveElsewhere(id: number): boolean {
    return this.departures.has(id) || this.survivors.has(id);
  }

  listAliveElsewhere(): number[] {
    return [...this.departures.keys(), ...this.survivors.ids()];
  }

  noteArrival(id: number): void {
    this.departures.delete(id);
    this.survivors.forget(id);
  }

  noteDeparture(id: number, to: string): void {
    this.departures.set(id, { to, position: this.context.links.to(to).posted, forgetAt: Infinity });
  }

  /** Applies the frames that have come. */
  update(): void {
    const { context } = this;
    for (const source of this.sources.values()) {
      for (const frame of source.frames.splice(0).sort(([a], [b]) => a - b)) {
        const [serial, _moves, _rows, _gone, _events, kept] = frame;
        if (serial <= source.serial) continue;
        const fits = kept !== undefined || (!source.isBroken && serial === source.serial + 1);
        source.isBroken = true;
        if (fits) context.guard(() => this.apply(source, frame));
      }
      if (source.isBroken) this.askAgain(source);
      if (performance.now() - Math.max(source.heardAt, source.prunedAt) > SILENCE_MS) this.prune(source);
    }
    for (const [id, departure] of this.departures) {
      if (departure.forgetAt === Infinity && context.links.to(departure.to).peerTaken >= departure.position)
        departure.forgetAt = context.steps + LINGER_STEPS;
      if (departure.forgetAt > context.steps) continue;
      this.departures.delete(id);
      if (!this.writers.has(id)) this.remove(id);
    }
    this.survivors.forgetOld();
  }

  pulse(): void {
    for (const source of this.sources.values()) {
      if (source.ids.size > 0 && performance.now() - source.heardAt > SILENCE_MS) this.askAgain(source, SILENCE_MS);
    }
  }

  /** The world has lost its ghosts, and needs them all again. */
  refetch(): void {
    for (const source of this.sources.values()) source.isBroken = true;
    for (const id of this.writers.keys()) if (!this.context.world.has(id)) this.survivors.noteRemoval(id);
  }

  private receive(frame: GhostFrame, name: string, run: number): void {
    const source = this.sources.get(name) ?? new Source(name);
    this.sources.set(name, source);
    if (run < source.run) return;
    if (run > source.run) Object.assign(source, { run, serial: 0, frames: [], isBroken: true });
    if (source.frames.length === MAX_WAITING_FRAMES) source.frames = [];
    source.frames.push(frame);
    source.heardAt = performance.now();
  }

  /** A shard that has fallen silent cannot unlist what it has handed off, and would keep those ghosts for ever. */
  private prune(source: Source): void {
    const { world, membership } = this.context;
    const isDrained = findMember(membership.charter, source.name)?.role === 'drained';
    source.prunedAt = performance.now();
    for (const id of source.ids) {
      if (!isDrained && !source.overruled.has(id) && !world.store.owns(id) && !this.departures.has(id)) continue;
      this.unlist(source, id);
      source.isBroken = true;
    }
    if (isDrained) this.sources.delete(source.name);
  }

  private askAgain(source: Source, interval = RESEND_MS): void {
    if (performance.now() - source.askedAt < interval) return;
    source.askedAt = performance.now();
    this.context.wire.send(source.name, 'resendGhosts', null);
  }

  private apply(source: Source, [serial, moves, rows = [], gone = [], events = [], kept]: GhostFrame): void {
    const unlisted = new Set(kept && source.ids);
    for (const id of kept ?? []) unlisted.delete(id);
    for (const [at, list] of moves.entries())
      if (list.length > 0) moveGhosts(this.context.world.store, source.moveReaders[at].read(list), source.overruled);
    for (const group of rows) this.applyRows(source, group, unlisted);
    for (const event of events) this.emit(event);
    for (const signedId of [...gone, ...unlisted]) {
      const id = Math.abs(signedId);
      if (signedId < 0 && this.context.world.store.isGhost(id)) this.survivors.noteDeath(id);
      this.unlist(source, id);
    }
    source.serial = serial;
    source.isBroken = false;
  }

  private applyRows(source: Source, rows: GhostRows, unlisted: Set<number>): void {
    const [name, spaceName, numbers, blobs] = rows;
    const { world } = this.context;
    const { store } = world;
    const table: Archetype = store.ghostTables[(world.findTable(name) as Table).archetype.ordinal];
    const space = world.space(spaceName).state;
    const layout = layoutOf(table);
    for (let start = 0, end = 0, blob = 0; start < numbers.length; start = end) {
      const id = numbers[start];
      const mask = numbers[start + 1];
      if (mask === Mask.whole) {
        this.list(source, id);
        unlisted.delete(id);
      }
      end = putNumbers(store.row, layout, numbers, start);
      for (; blob < blobs.length && blobs[blob][0] === start; blob++)
        store.row.put(table, table.column(blobs[blob][1]), blobs[blob][2]);
      if (!source.overruled.has(id))
        updateGhost(store, table, space, id, mask === Mask.whole, (mask & Mask.jump) !== 0);
    }
  }

  private emit(remote: RemoteEvent): void {
    const { world } = this.context;
    const event = unpackEvent(world, remote);
    this.onEvent(remote.id, event.bytes);
    world.router.enqueue(event);
  }

  private list(source: Source, id: number): void {
    this.writers.get(id)?.overruled.add(id);
    this.writers.set(id, source);
    this.survivors.noteListing(id);
    source.ids.add(id);
    source.overruled.delete(id);
  }

  private unlist(source: Source, id: number): void {
    source.ids.delete(id);
    source.overruled.delete(id);
    if (this.writers.get(id) !== source) return;
    this.writers.delete(id);
    for (const other of this.sources.values()) {
      if (!other.ids.has(id)) continue;
      // Frames may have come out of order. Its changes have been ignored, so it must list the entity afresh.
      this.writers.set(id, other);
      other.isBroken = true;
    }
    if (this.writers.has(id) || this.departures.has(id)) return;
    if (this.context.world.store.isGhost(id)) this.remove(id);
    else this.survivors.forget(id);
  }

  private remove(id: number): void {
    despawnGhost(this.context.world.store, id);
    this.survivors.noteRemoval(id);
  }
}
