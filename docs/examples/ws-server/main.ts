// The whole game in one process.

import { openWorld } from 'hinterland/lmdb';
import { portOr } from '../common/listen.js';
import { Alone } from './alone.js';
import { Game, WORLD_OPTIONS } from './game/game.js';
import { everyTick, giveUp, NPC_COUNT, onStop, pathOf } from './process.js';
import { MeadowServer } from './server.js';

const port = portOr(8080);
const world = await openWorld(pathOf('alone'), WORLD_OPTIONS).catch(giveUp);
const game = new Game(world);
game.create(NPC_COUNT);
game.wildlife.release(NPC_COUNT);

const alone = new Alone(game);
const url = await new MeadowServer(alone).listen(port).catch(giveUp);
const stopTicking = everyTick(() => alone.tick());
onStop(() => {
  stopTicking();
  return world.close();
});
console.log(`${NPC_COUNT.toLocaleString('en')} animals are wandering at ${url}`);
