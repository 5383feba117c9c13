import { Game } from './game.js';
import { WAVE_INTERVAL } from './rules.js';

const [argument = '1'] = process.argv.slice(2);
if (!/^\d{1,9}$/.test(argument)) {
  console.error(`The seed must be a whole number of up to nine digits, got '${argument}'.`);
  process.exit(1);
}

const game = new Game(Number(argument));
const waves = [];
while (game.score.lives > 0) {
  game.step();
  const { score } = game;
  if (score.tick % WAVE_INTERVAL === 0 || score.lives === 0) waves.push({ ...score, enemies: game.board.enemies.size });
}
console.table(waves);
console.log(`With seed ${argument} the keep fell at tick ${game.score.tick}.`);
