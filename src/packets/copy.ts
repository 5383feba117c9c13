// Copies the lanes that one observer sees from a cluster's cached changes into its packet.

import { countLanes, lowestBit, nextLane } from '../../storage/lanes.js';
import { Limit } from '../../storage/layout.js';
import { MoveRun, Tag, WORD_BYTES } from '../replica/format.js';
import type { ClusterChanges } from './cluster-changes.js';
import type { KnownTable } from './stream.js';
import type { Writer } from './writer.js';

const MAX_SHIFT = 127;

export function copyMoves(
  out: Writer,
  known: KnownTable,
  cache: Writer,
  changes: ClusterChanges,
  low: number,
  high: number,
): void {
  if ((low | high) === 0) return;
  const { movesAt, moveWords } = changes;
  const count = countLanes(low, high);
  const header = Tag.moves | (changes.isWide ? MoveRun.wide : 0) | (count - 1) | shiftAnchor(out, known, changes);
  out.padToWord();
  const at = out.claim((1 + count * moveWords) * WORD_BYTES) >> 2;
  const { words } = out;
  words[at] = header;
  const middle = copyLanes(cache.words, movesAt, moveWords, low, words, at + 1);
  copyLanes(cache.words, movesAt + 32 * moveWords, moveWords, high, words, middle);
}

/** Returns the upper three bytes of a run's header. A shift too long for them gets a record of its own. */
function shiftAnchor(out: Writer, known: KnownTable, { anchorX, anchorY, anchorZ }: ClusterChanges): number {
  const x = anchorX - known.anchorX;
  const y = anchorY - known.anchorY;
  const z = anchorZ - known.anchorZ;
  known.anchorX = anchorX;
  known.anchorY = anchorY;
  known.anchorZ = anchorZ;
  if (Math.abs(x) + Math.abs(y) + Math.abs(z) <= MAX_SHIFT) return ((x & 0xff) << 8) | ((y & 0xff) << 16) | (z << 24);
  out.u8(Tag.anchor);
  out.unsigned(known.table.archetype.ordinal);
  for (const anchor of [anchorX, anchorY, anchorZ]) out.signed(anchor);
  return 0;
}

/** Returns where the moves end in `target`. */
function copyLanes(
  source: Int32Array,
  movesAt: number,
  moveWords: number,
  lanes: number,
  target: Int32Array,
  start: number,
): number {
  let at = start;
  for (let rest = lanes; rest !== 0; rest &= (rest - 1) | 0) {
    const from = movesAt + lowestBit(rest) * moveWords;
    target[at] = source[from];
    target[at + 1] = source[from + 1];
    for (let word = 2; word < moveWords; word++) target[at + word] = source[from + word];
    at += moveWords;
  }
  return at;
}

export function copyRecords(out: Writer, cache: Writer, { boundsAt }: ClusterChanges, low: number, high: number): void {
  for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
    out.copy(cache, cache.words[boundsAt + lane], cache.words[boundsAt + lane + 1]);
  }
}
