// While an observer changes shards, both shards collect its events. The old one lists the ids of those that it sends,
// the gateway passes the list on, and the new one leaves them out. So the client gets each once.

import { Condition, type Letter, type Mailbox } from '../../../query/interest/packets/mailbox.js';
import type { EventRouter } from '../../observers/event-router.js';
import type { Listener } from '../../observers/listener.js';
import type { WaitingEvents } from '../realm/protocol.js';

/** Events share an entity's letter, so only this many bytes of the newest go along. */
const MAX_CARRIED_BYTES = 2 ** 20;

function lettersOf(mailbox: Mailbox | undefined): Letter[] {
  return Array.from({ length: mailbox?.size ?? 0 }, (_, at) => (mailbox as Mailbox).at(at));
}

export class CrossingEvents {
  private readonly router: EventRouter;
  /** By an event's bytes. */
  private readonly ids = new WeakMap<Uint8Array, number>();

  constructor(router: EventRouter) {
    this.router = router;
  }

  /** For every event, of this shard or another. */
  note(id: number, bytes: Uint8Array): void {
    this.ids.set(bytes, id);
  }

  /** The ids of its events that are not in a packet yet. */
  listWaiting(listener: Listener): number[] {
    this.router.routeTo(listener);
    return lettersOf(listener.mailbox).flatMap(({ bytes }) => this.ids.get(bytes) ?? []);
  }

  /** Before a packet. `inView` is what the client sees by the old shard's packets. */
  dropHeard(listener: Listener, heard: readonly number[], inView: readonly number[]): void {
    if (heard.length + inView.length === 0) return;
    this.router.routeTo(listener);
    const { mailbox } = listener;
    if (mailbox === undefined || mailbox.isEmpty) return;
    const { letters, lostCount } = mailbox.takeMail();
    const [heardIds, seen] = [new Set<number | undefined>(heard), new Set(inView)];
    const unheard = letters
      .filter(({ bytes }) => !heardIds.has(this.ids.get(bytes)))
      .map((letter) => (seen.has(letter.source) ? { ...letter, condition: Condition.none } : letter));
    mailbox.addMail({ letters: unheard, lostCount });
  }

  /** For an observer that leaves with no stream to send them on. */
  pack(listener: Listener): WaitingEvents | undefined {
    this.router.routeTo(listener);
    const { mailbox } = listener;
    if (mailbox === undefined || mailbox.isEmpty) return undefined;
    const all = lettersOf(mailbox);
    let first = all.length;
    for (let room = MAX_CARRIED_BYTES; first > 0 && all[first - 1].bytes.length <= room; first--)
      room -= all[first - 1].bytes.length;
    const letters = all.slice(first).map((letter) => ({ ...letter, id: this.ids.get(letter.bytes) }));
    return { letters, lostCount: mailbox.lostCount + first };
  }

  unpack(listener: Listener, events: WaitingEvents): void {
    for (const { bytes, id } of events.letters) if (id !== undefined) this.ids.set(bytes, id);
    listener.openMailbox().addMail(events);
  }
}
