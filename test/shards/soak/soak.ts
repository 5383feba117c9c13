// npm run soak:shards [kills]

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { soak } from './kills.js';

const kills = Number(process.argv[2] ?? 500);
const folder = mkdtempSync(join(tmpdir(), 'hinterland-soak-'));
const payments = await soak(folder, kills, (count) => count % 50 === 0 && console.log(`${count} kills`));
console.log(`After ${kills} kills, every entity has one owner, and each of ${payments} payments has counted once.`);
rmSync(folder, { recursive: true, maxRetries: 5 });
