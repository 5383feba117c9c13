import type { Observer } from 'hinterland';
import { ascending } from './lists.js';

/** A poll with its lists sorted and the empty ones left out, so that a quiet poll equals `{}`. */
export function eventsOf(observer: Observer): Record<string, number[]> {
  const { entered, left, changed } = observer.poll();
  const lists = Object.entries({ entered, left, changed }).filter(([, ids]) => ids.length > 0);
  return Object.fromEntries(lists.map(([name, ids]) => [name, ascending(ids)]));
}
