// Keeps the picture fresh with one round of requests at a time, and says how old it is.

import { byId } from './dom.js';
import type { Summary } from './protocol.js';

const MIN_PAUSE_MS = 250;
/** The pause between rounds is this many times the program's work on one, so that an open tab costs it little. */
const PAUSE_FACTOR = 10;
/** The user is told of a round that takes longer than this. */
const PATIENCE_MS = 2000;
const NOTICE_MS = 10_000;
const CLOCK_MS = 250;

export interface Round {
  readonly workMs: number;
  readonly file: Summary['file'];
}

function formatDuration(ms: number): string {
  const units = [
    [86_400_000, 'days'],
    [3_600_000, 'h'],
    [60_000, 'min'],
  ] as const;
  const [size, unit] = units.find(([size]) => ms >= 2 * size) ?? [1000, 's'];
  return `${Math.floor(ms / size)} ${unit}`;
}

const formatAge = (ms: number): string => (ms < 1000 ? 'just now' : `${formatDuration(ms)} ago`);

export class Refresher {
  private isOutdated = false;
  private timer = 0;
  /** When the round that is under way began. */
  private startedAt: number | undefined;
  private last: (Round & { readonly endedAt: number }) | undefined;
  private replacedAt = -Infinity;
  private error: string | undefined;

  constructor(
    private readonly load: () => Promise<Round>,
    private readonly isLive: () => boolean,
  ) {
    setInterval(() => this.show(), CLOCK_MS);
  }

  async refresh(): Promise<void> {
    this.isOutdated = true;
    if (this.startedAt !== undefined) return;
    clearTimeout(this.timer);
    while (this.isOutdated) {
      this.isOutdated = false;
      this.startedAt = Date.now();
      await this.runRound();
    }
    this.startedAt = undefined;
    this.show();
    const pauseMs = MIN_PAUSE_MS + (this.last?.workMs ?? 0) * PAUSE_FACTOR;
    if (this.isLive() && !document.hidden) this.timer = setTimeout(() => this.refresh(), pauseMs);
  }

  private async runRound(): Promise<void> {
    try {
      const round = await this.load();
      if (this.last && round.file?.replacements !== this.last.file?.replacements) this.replacedAt = Date.now();
      this.last = { ...round, endedAt: Date.now() };
      this.error = undefined;
    } catch (error) {
      this.error = (error as Error).message;
    }
  }

  private get notice(): string | undefined {
    const waitedMs = Date.now() - (this.startedAt ?? Infinity);
    if (waitedMs > PATIENCE_MS) return `No answer for ${formatDuration(waitedMs)}. The program is paused or busy.`;
    const isReplaced = Date.now() - this.replacedAt < NOTICE_MS;
    return this.error ?? (isReplaced ? 'The world on disk was replaced. This is the new one.' : undefined);
  }

  private show(): void {
    const { notice, last } = this;
    const banner = byId('error');
    banner.hidden = notice === undefined;
    // A screen reader announces an alert each time that it is set.
    if (banner.textContent !== (notice ?? '')) banner.textContent = notice ?? '';
    if (last === undefined) return;
    const ageMs = Date.now() - last.endedAt;
    const saved = last.file === undefined ? '' : `, saved ${formatAge(last.file.ageMs + ageMs)}`;
    byId('age').textContent = `Read ${formatAge(ageMs)}${saved}`;
  }
}
