// npm run soak:kill, or with KILLS and KILL_SEED for another length or other delays.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { killRepeatedly } from './kill.js';

const { KILLS = 1000, KILL_SEED = 1 } = process.env;
const directory = mkdtempSync(join(tmpdir(), 'hinterland-soak-'));
console.log(`Killing a writer of ${directory}, which stays if a check fails.`);
const { step, rolledBack } = await killRepeatedly(directory, Number(KILLS), Number(KILL_SEED));
console.log(`${KILLS} kills over ${step} steps each left a whole checkpoint; ${rolledBack} cut off unsaved steps.`);
rmSync(directory, { recursive: true });
