// The `entity` fields that everyone gets. What they say can change without a write to their own entity, when the one
// that they name hides or shows itself. So each packet compares them with what its replica has.

import type { Roster } from './roster.js';
import type { Tracks } from './tracks.js';

const NO_INDICES: readonly number[] = [];

/**
 * Makes the entries due whose references differ from the replica's. In a roster with no baselines, it returns their
 * indices, ascending, for the caller to write. `time` is the clock's.
 */
export function findStaleReferences(roster: Roster, time: number): readonly number[] {
  const { tracks, length } = roster;
  const { references } = tracks.table;
  if (references.length === 0) return NO_INDICES;
  const { concealment, plan } = tracks;
  const { f64, kernels } = tracks.memory;
  const hasNewHide = concealment.hidden !== roster.checkedHidden;
  const mayConceal = +(concealment.usesMasks || hasNewHide);
  const masksBit = concealment.usesMasks && !hasNewHide ? concealment.takeMasksBit() : 0;
  const stale: number[] = [];
  roster.checkedHidden = concealment.hidden;
  for (let index = 0; ; index++) {
    index = kernels.findReference(
      plan.address,
      roster.entries,
      roster.references,
      index,
      length,
      mayConceal,
      masksBit,
      time,
    );
    if (index === length) return stale;
    const track = roster.trackOf(index);
    let differs = false;
    let hasConcealedId = false;
    let isOpenToAllAlike = masksBit !== 0;
    for (let reference = 0; reference < references.length; reference++) {
      const sent = f64[roster.referencesOf(index) + reference];
      const id = tracks.referenceOf(track, references[reference], sent);
      // An exempt id passes for this observer alone, so it must not lead to a verdict that others trust.
      isOpenToAllAlike &&=
        id === tracks.rawReferenceOf(track, references[reference]) && (id === 0 || !concealment.isExempt(id));
      if (id === sent) continue;
      differs = true;
      hasConcealedId ||= concealment.filter(sent, sent) !== sent;
    }
    if (isOpenToAllAlike) tracks.noteUnconcealed(track, masksBit);
    if (!differs) continue;
    roster.isTouched = true;
    if (roster.hasBaselines) roster.noteStaleReferences(index, hasConcealedId);
    else stale.push(index);
  }
}

/** Puts a newcomer's references in `tracks.values`. */
export function readReferences(tracks: Tracks, track: number): void {
  const { references, steppedCount } = tracks.table;
  for (let at = 0; at < references.length; at++) {
    tracks.values[steppedCount + references[at]] = tracks.referenceOf(track, references[at], 0);
  }
}

/** Puts an entry's references in `tracks.values`, and marks in `tracks.change` those that the replica lacks. */
export function compareReferences(roster: Roster, index: number): void {
  const { tracks } = roster;
  const { references, steppedCount } = tracks.table;
  for (let at = 0; at < references.length; at++) {
    const sent = tracks.memory.f64[roster.referencesOf(index) + at];
    const id = tracks.referenceOf(roster.trackOf(index), references[at], sent);
    tracks.values[steppedCount + references[at]] = id;
    tracks.change.mark(references[at], id !== sent);
  }
}

/** Records that the replica has an entry's references. */
export function noteReferences(roster: Roster, index: number, isNew: boolean): void {
  const { tracks } = roster;
  const { references } = tracks.table;
  for (let at = 0; at < references.length; at++) {
    const { f64 } = tracks.memory;
    const sentAt = roster.referencesOf(index) + at;
    f64[sentAt] = tracks.referenceOf(roster.trackOf(index), references[at], isNew ? 0 : f64[sentAt]);
  }
}
