// Orders the entities that compete for a packet. The observer's own go by how long they have waited, after the
// followed one. The others are sorted twice, by distance and by wait, and the two orders take turns.

import FlatQueue from 'flatqueue';
import type { View } from '../view.js';
import { Desk, NUMBER_MASK, Rank, RankKey, Track } from './layout.js';
import { type PacketMemory, Room } from './memory.js';
import type { Tracks } from './tracks.js';

/** The followed entity counts as having waited this many packets more, which no other has. */
const FOLLOWED_HEAD_START = NUMBER_MASK + 1;
/** A sorted list has two words for each item, and ends with this item. */
const NO_ITEM = -1;

const float = new Float32Array(1);
const floatBits = new Int32Array(float.buffer);

export class Ranking {
  /** The first of the longest waiting that `takeOwn` has returned. */
  longestWaitingOwn: number | undefined = undefined;
  private longestOwnWait = -1;
  private readonly own = new FlatQueue<number>();
  private readonly memory: PacketMemory;
  private readonly room: Room;
  private follow = 0;
  private always: ReadonlySet<number> | undefined = undefined;

  constructor(memory: PacketMemory) {
    this.memory = memory;
    this.room = new Room(memory);
  }

  /** How many others there are. */
  get length(): number {
    return this.memory.i32[Desk.rankCount];
  }

  /** Once they are sorted. Of those that have waited equally long, it is the nearest. */
  get longestWaiting(): number | undefined {
    const { i32 } = this.memory;
    return this.length > 0 ? i32[i32[Desk.longestWaiting]] : undefined;
  }

  /** How many of the others have got into the packet. */
  get takenCount(): number {
    return this.memory.i32[Desk.takenCount];
  }

  /** Empties it, for up to `itemCount` items. */
  begin(view: View, itemCount: number): void {
    this.follow = view.follow;
    this.always = view.alwaysSet;
    this.own.clear();
    this.longestWaitingOwn = undefined;
    this.longestOwnWait = -1;
    const rankWords = itemCount * Rank.words;
    const sortedWords = (itemCount + 1) * 2;
    const ranks = this.room.reserve(2 * rankWords + 2 * sortedWords);
    const { i32 } = this.memory;
    i32[Desk.ranks] = ranks;
    i32[Desk.ownRanks] = ranks + rankWords;
    i32[Desk.nearest] = i32[Desk.nextOutOfTurn] = ranks + 2 * rankWords;
    i32[Desk.longestWaiting] = i32[Desk.nextInTurn] = ranks + 2 * rankWords + sortedWords;
    i32[Desk.rankCount] = i32[Desk.takenCount] = 0;
  }

  /** Also for private fields and urgent changes. `wait` is how many packets have left the item out, here and below. */
  addOwn(item: number, id: number, wait: number): void {
    this.own.push(item, id === this.follow ? -wait - FOLLOWED_HEAD_START : -wait);
  }

  add(item: number, id: number, wait: number, distance: number): void {
    if (id === this.follow || this.always?.has(id)) {
      this.addOwn(item, id, wait);
      return;
    }
    const { i32 } = this.memory;
    const rank = i32[Desk.ranks] + i32[Desk.rankCount]++ * Rank.words;
    float[0] = distance;
    i32[rank + Rank.distance] = Math.max(floatBits[0], 0) >> RankKey.distanceShift;
    i32[rank + Rank.wait] = wait;
    i32[rank + Rank.item] = item;
  }

  /** Adds the moves from `start` up to `end`, which are those of the roster on the `Desk`. */
  addMoves(tracks: Tracks, start: number, end: number, idOf: (move: number) => number): void {
    const { i32, kernels } = this.memory;
    const { coordinateCount, columns } = tracks.table;
    i32[Desk.ownCount] = 0;
    this.markOwn(tracks, 1);
    kernels.rankMoves(tracks.plan.address, start, end, coordinateCount > 0 ? columns[0].step : 0);
    this.markOwn(tracks, 0);
    for (let left = i32[Desk.ownCount], rank = i32[Desk.ownRanks]; left > 0; left--, rank += Rank.words) {
      this.addOwn(i32[rank + Rank.item], idOf(i32[rank + Rank.item]), i32[rank + Rank.wait]);
    }
  }

  sort(): void {
    const { i32, kernels } = this.memory;
    kernels.sortRanks();
    i32[i32[Desk.nearest] + this.length * 2] = i32[i32[Desk.longestWaiting] + this.length * 2] = NO_ITEM;
  }

  /** The next item of the observer's own entities: the followed one's, and then the longest waiting. */
  takeOwn(): number | undefined {
    const wait = -(this.own.peekValue() ?? 0) % FOLLOWED_HEAD_START;
    const item = this.own.pop();
    if (wait > this.longestOwnWait) {
      this.longestWaitingOwn = item;
      this.longestOwnWait = wait;
    }
    return item;
  }

  /** For one of the others that is no move, and has got into the packet. */
  noteTaken(): void {
    const { i32 } = this.memory;
    const next = i32[Desk.nextInTurn];
    i32[Desk.nextInTurn] = i32[Desk.nextOutOfTurn];
    i32[Desk.nextOutOfTurn] = next;
    i32[Desk.takenCount]++;
  }

  private markOwn({ byId }: Tracks, mark: number): void {
    const { i32 } = this.memory;
    for (const id of [this.follow, ...(this.always ?? [])]) {
      const track = byId.get(id);
      if (track !== 0) i32[track + Track.isOwn] = mark;
    }
  }
}
