// The players of that benchmark. Each applies every packet, walks in every tick, shoots once a second and chats.

import { Random } from '../../docs/examples/common/random.js';
import { Bot } from '../../docs/examples/ws-server/client/bot.js';

export interface Order {
  /** How many bots there should be. */
  readonly players: number;
}

export interface Tally {
  readonly playing: number;
  /** The entities in view, summed over the bots. */
  readonly seen: number;
}

const LOGINS_PER_TICK = 10;
const TICKS_BETWEEN = { turns: 60, shots: 20, lines: 200 };

const url = process.argv[2];
const random = new Random(2);
const crowd: { bot: Bot; heading: { x: number; y: number } }[] = [];
let ticks = 0;

process.on('message', ({ players }: Order) => {
  for (let logins = 0; logins < LOGINS_PER_TICK && crowd.length < players; logins++)
    crowd.push({ bot: new Bot(url, `bot${crowd.length}`), heading: random.offset(1) });
  ticks++;
  const playing = crowd.filter(({ bot }) => bot.me !== undefined && bot.connection.readyState === bot.connection.OPEN);
  for (const [index, member] of playing.entries()) {
    const { bot } = member;
    const isDue = (every: number): boolean => (ticks + index) % every === 0;
    if (isDue(TICKS_BETWEEN.turns)) member.heading = random.offset(1);
    bot.step(member.heading);
    if (isDue(TICKS_BETWEEN.shots)) bot.send({ type: 'shoot', heading: member.heading, tick: bot.replica.tick - 2 });
    if (isDue(TICKS_BETWEEN.lines)) bot.send({ type: 'say', text: 'Has anyone seen the portal?' });
    bot.news.length = 0;
  }
  const tally: Tally = { playing: playing.length, seen: playing.reduce((sum, { bot }) => sum + bot.replica.size, 0) };
  process.send?.(tally);
});
