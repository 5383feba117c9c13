// npm run soak:kill, or with KILLS and KILL_SEED for another length or other delays.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { killRepeatedly } from './kill.js';
import { killMarketRepeatedly } from './market.js';

const { KILLS = 1000, KILL_SEED = 1 } = process.env;
const directory = mkdtempSync(join(tmpdir(), 'hinterland-soak-'));
console.log(`Killing writers in ${directory}, which stays if a check fails.`);
const { step, rolledBack } = await killRepeatedly(join(directory, 'units'), Number(KILLS), Number(KILL_SEED));
console.log(`${KILLS} kills over ${step} steps each left a whole checkpoint; ${rolledBack} cut off unsaved steps.`);
const market = await killMarketRepeatedly(join(directory, 'market'), Number(KILLS), Number(KILL_SEED));
console.log(`${KILLS} kills over ${market.step} steps of a market lost nothing; ${market.logs} left a log to replay.`);
rmSync(directory, { recursive: true });
