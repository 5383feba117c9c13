// The events that wait for one observer's next packets.

/** Beyond either limit, the oldest events are dropped and counted. */
export const MAX_WAITING_EVENTS = 2 ** 14;
export const MAX_WAITING_BYTES = 2 ** 22;

/** What only the observer's stream can tell about the entity that an event is from. */
export const enum Condition {
  none,
  /** It was between `radius` and `leaveRadius`, so it counts only if the last packet had it in view. */
  wasInView,
  /** `maxEnters` may be holding it back, so it counts only if the last packet or the next has it in view. */
  isLetIn,
}

export interface Letter {
  /** The event's name and data, as they go on the wire. */
  readonly bytes: Uint8Array;
  /** The entity that it is from, or 0. */
  readonly source: number;
  readonly condition: Condition;
}

/** The contents of a mailbox, as plain data. */
export interface Mail {
  readonly letters: readonly Letter[];
  readonly lostCount: number;
}

export class Mailbox {
  /** How many were dropped since the replica was last told. */
  lostCount = 0;
  /** Whether any letter may have a condition. */
  hasConditions = false;
  /** Between `startLog` and `endLog`, what has gone into packets. */
  private delivered: Mail[] | undefined = undefined;
  private letters: Letter[] = [];
  /** The letters before this one are gone. */
  private first = 0;
  private byteLength = 0;

  get size(): number {
    return this.letters.length - this.first;
  }

  get isEmpty(): boolean {
    return this.size === 0 && this.lostCount === 0;
  }

  at(index: number): Letter {
    return this.letters[this.first + index];
  }

  add(letter: Letter): void {
    this.letters.push(letter);
    this.byteLength += letter.bytes.length;
    this.hasConditions ||= letter.condition !== Condition.none;
    while (this.size > MAX_WAITING_EVENTS || (this.byteLength > MAX_WAITING_BYTES && this.size > 1)) {
      this.drop(1);
      this.lostCount++;
    }
  }

  addMail({ letters, lostCount }: Mail): void {
    this.lostCount += lostCount;
    for (const letter of letters) this.add(letter);
  }

  /** Empties it. */
  takeMail(): Mail {
    const mail = { letters: this.letters.slice(this.first), lostCount: this.lostCount };
    this.drop(this.size);
    this.lostCount = 0;
    this.hasConditions = false;
    return mail;
  }

  /** The first letters and the count of lost ones have gone into a packet. */
  noteDelivered(count: number): void {
    this.delivered?.push({ letters: this.letters.slice(this.first, this.first + count), lostCount: this.lostCount });
    this.drop(count);
    this.lostCount = 0;
  }

  /** For packets that may never reach the caller. */
  startLog(): void {
    this.delivered ??= [];
  }

  /** If those packets are lost, their events go back to the front. */
  endLog(areLost: boolean): void {
    const { delivered = [] } = this;
    this.delivered = undefined;
    if (areLost) for (const mail of [...delivered, this.takeMail()]) this.addMail(mail);
  }

  /** The entities whose events have a condition. */
  listDoubtfulSources(): number[] {
    const doubtful = this.letters.slice(this.first).filter(({ condition }) => condition !== Condition.none);
    return [...new Set(doubtful.map(({ source }) => source))];
  }

  /** Decides every condition, given which of those entities are in view at the last packet and at the next. */
  decide(before: ReadonlySet<number>, after: ReadonlySet<number>): void {
    const { letters, lostCount } = this.takeMail();
    const counts = ({ source, condition }: Letter): boolean =>
      condition === Condition.none || before.has(source) || (condition === Condition.isLetIn && after.has(source));
    this.addMail({
      letters: letters.filter(counts).map((letter) => ({ ...letter, condition: Condition.none })),
      lostCount,
    });
  }

  private drop(count: number): void {
    for (const end = this.first + count; this.first < end; this.first++) {
      this.byteLength -= this.letters[this.first].bytes.length;
    }
    if (this.first * 2 < this.letters.length) return;
    this.letters = this.letters.slice(this.first);
    this.first = 0;
  }
}
