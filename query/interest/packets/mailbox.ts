// The events that wait for one observer's next packets.

/** Beyond either limit, the oldest events are dropped and counted. */
export const MAX_WAITING_EVENTS = 2 ** 14;
export const MAX_WAITING_BYTES = 2 ** 22;

/** What only the observer's stream can tell about the entity that an event is from. */
export const enum Condition {
  none,
  /** It was between `radius` and `leaveRadius`, so it counts only if the last packet had it in view. */
  wasInView,
  /** It counts unless `maxEnters` holds its entity back from the next packet. */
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
  /** Only this many of the newest letters may have a condition. */
  private undecidedCount = 0;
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

  get hasConditions(): boolean {
    return this.undecidedCount > 0;
  }

  at(index: number): Letter {
    return this.letters[this.first + index];
  }

  add(letter: Letter): void {
    this.letters.push(letter);
    this.byteLength += letter.bytes.length;
    if (this.hasConditions || letter.condition !== Condition.none) this.undecidedCount++;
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

  /** The entities whose events count only if they were in view. */
  listMarginalSources(): number[] {
    const undecided = this.letters.slice(this.letters.length - this.undecidedCount);
    const marginal = undecided.filter(({ condition }) => condition === Condition.wasInView);
    return [...new Set(marginal.map(({ source }) => source))];
  }

  /** Decides every condition, given which of those entities were in view, and whom `maxEnters` holds back now. */
  decide(wereInView: ReadonlySet<number>, heldBack: ReadonlySet<number>): void {
    const undecided = this.letters.splice(this.letters.length - this.undecidedCount);
    this.undecidedCount = 0;
    for (const { bytes } of undecided) this.byteLength -= bytes.length;
    for (const { bytes, source, condition } of undecided) {
      if (condition === Condition.wasInView && !wereInView.has(source)) continue;
      if (condition === Condition.isLetIn && heldBack.has(source)) continue;
      this.add({ bytes, source, condition: Condition.none });
    }
  }

  private drop(count: number): void {
    for (const end = this.first + count; this.first < end; this.first++) {
      this.byteLength -= this.letters[this.first].bytes.length;
    }
    this.undecidedCount = Math.min(this.undecidedCount, this.size);
    if (this.first * 2 < this.letters.length) return;
    this.letters = this.letters.slice(this.first);
    this.first = 0;
  }
}
