import { portOr } from '../common/listen.js';
import { Meadow } from '../common/meadow.js';
import { TICK_MS } from '../common/rules.js';
import { MeadowServer } from './server.js';

const meadow = new Meadow(100_000);
const server = new MeadowServer(meadow);
const url = await server.listen(portOr(8080));
setInterval(() => server.tick(), TICK_MS);
console.log(`${meadow.npcs.size.toLocaleString('en')} NPCs are wandering at ${url}`);
