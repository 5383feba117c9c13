// What the doomed writer does at each step, which the checker replays. Plain JavaScript, so that a process starts fast.
import { randomLcg } from 'd3-random';

export const CELL_SIZE = 16;
export const IDS = 1500;
const SPAN = CELL_SIZE * 24;
const MIGRATION_STEPS = 53;
const CLEAR_STEPS = 211;

export const PURSE_ID = IDS + 1;
export const PURSE = { shape: 'circle', fields: { paid: 'u32' } };

export const versionAt = (step) => 1 + Math.floor(step / MIGRATION_STEPS);
/** Every so often a migration renames this field. */
export const counterAt = (step) => `counter${Math.floor(step / MIGRATION_STEPS) % 2}`;
export const schemaAt = (step) => ({ shape: 'circle', fields: { [counterAt(step)]: 'u32', note: 'string' } });

/** A write with no row despawns. `drift` moves every entity, which takes some across every border. */
export function planOf(step) {
  const random = randomLcg(Math.imul(step, 0x9e3779b1) >>> 1);
  const below = (limit) => Math.floor(random() * limit);
  const writes = Array.from({ length: 1 + below(60) }, () => {
    const id = 1 + below(IDS);
    if (random() < 0.2) return { id };
    const radius = random() < 0.03 ? below(200) : below(6);
    return { id, row: { x: below(SPAN), y: below(SPAN), radius, counter: step, note: '竜'.repeat(below(20) ** 2) } };
  });
  return { clears: step % CLEAR_STEPS === 0, writes, drift: random() < 0.15 ? below(9) - 4 : 0 };
}
