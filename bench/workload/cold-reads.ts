// Opens a saved world, scans it and reads entities at random, and prints what that took. Linux only.
import { readFileSync } from 'node:fs';
import { Random } from './random.js';
import { openWalkers } from './saved-worlds.js';

export interface ColdReads {
  openNs: number;
  scanNs: number;
  getNs: number;
  scanned: number;
  peakBytes: number;
}

const GETS = 20_000;
const GETS_PER_SAMPLE = 500;

/** Resident memory would count the pages of the mapped file, which the system can drop at any time. */
function anonymousBytes(): number {
  return Number(/RssAnon:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))?.[1]) * 1024;
}

let lapMs = 0;
function lapNs(): number {
  const startMs = lapMs;
  lapMs = performance.now();
  return (lapMs - startMs) * 1e6;
}

const [directory, budget] = process.argv.slice(2);
const ownBytes = anonymousBytes();
let peakBytes = 0;
function sample(): void {
  peakBytes = Math.max(peakBytes, anonymousBytes() - ownBytes);
}

lapNs();
const { world, walkers } = await openWalkers(directory, { memoryBudget: Number(budget) });
const openNs = lapNs();

const cursor = world.query().box(-Infinity, -Infinity, Infinity, Infinity);
const ids = new Float64Array(2 ** 16);
let scanned = 0;
for (let count = cursor.fill(ids); count > 0; count = cursor.fill(ids)) {
  scanned += count;
  sample();
}
const scanNs = lapNs();

const random = new Random(1);
for (let count = 0; count < GETS; count++) {
  if (walkers.get(1 + random.below(world.size)) === undefined) throw new Error('An entity is missing.');
  if (count % GETS_PER_SAMPLE === 0) sample();
}
const reads: ColdReads = { openNs, scanNs, getNs: lapNs() / GETS, scanned, peakBytes };
await world.close();
console.log(JSON.stringify(reads));
