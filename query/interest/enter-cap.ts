// The rule behind `maxEnters`: which of the entities that are ready to enter a view do so at this poll.
// It works on ids and distances alone.

import { Ranking } from '../search/ranking.js';

/** What the cap remembers between two polls. It is never changed, so undoing a poll only puts the old one back. */
export interface Backlog {
  /** The ids that were held back, longest waiting first. */
  readonly queue: readonly number[];
  /** The ids that were visible before a reset. The client may still show them. */
  readonly seenBeforeReset: readonly number[];
}

interface Entrants {
  /** The distance of each entity that is ready to enter, by id. `capEnters` takes this map over. */
  readonly distances: Map<number, number>;
  /** The followed entity and `always`. They use up places, but are never held back. */
  readonly pinned: Iterable<number>;
  /** The ids that leave at this poll. One that also enters replaces itself, and needs no place. */
  readonly left: Iterable<number>;
}

const NO_BACKLOG: Backlog = { queue: [], seenBeforeReset: [] };
const ranking = new Ranking();

export function backlogAfterReset(visible: readonly number[], backlog = NO_BACKLOG): Backlog {
  return { queue: backlog.queue, seenBeforeReset: backlog.seenBeforeReset.concat(visible) };
}

/**
 * Returns the new backlog, whose queue must not enter yet, or undefined if all may enter. Half of the places go to the
 * front of the queue, so that every wait ends. The others go to the nearest, so that a close threat shows at once.
 */
export function capEnters(maxEnters: number, entrants: Entrants, backlog = NO_BACKLOG): Backlog | undefined {
  const { distances: undecided, pinned, left } = entrants;
  for (const id of left) undecided.delete(id);
  for (const id of backlog.seenBeforeReset) undecided.delete(id);
  let places = maxEnters;
  for (const id of pinned) if (undecided.delete(id)) places--;

  const waiting = backlog.queue.filter((id) => undecided.has(id));
  // The queue moves even if new pinned entities use up every place at every poll.
  places = Math.max(places, Math.min(maxEnters, waiting.length, 1));
  if (undecided.size <= places) return undefined;

  const front = waiting.slice(0, Math.ceil(places / 2));
  for (const id of front) undecided.delete(id);
  for (const id of nearest(undecided, places - front.length)) undecided.delete(id);

  const stillWaiting = waiting.filter((id) => undecided.delete(id));
  return { queue: stillWaiting.concat(nearest(undecided, undecided.size)), seenBeforeReset: [] };
}

/** Nearest first, and then by id. */
function nearest(distances: ReadonlyMap<number, number>, count: number): number[] {
  if (count === 0) return [];
  ranking.start(count, Infinity);
  ranking.reserve(distances.size);
  for (const [id, distance] of distances) ranking.push(id, distance);
  ranking.finish();
  return Array.from({ length: ranking.length }, (_, index) => ranking.idAt(index));
}
