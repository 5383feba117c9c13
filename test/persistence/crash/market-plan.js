// The steps of a market: trades, teleports, logins, logouts and renames, some of which fail halfway. The doomed writer
// plays them in a persistent world, and the checker in memory.
import { randomLcg } from 'd3-random';

export const PLAYERS = 300;
export const ITEMS = 900;
export const GOLD_EACH = 100;
/** The ids of items lie apart, as in a game that has run for long. Every id is chosen, so no kill moves the counter. */
const ITEM_SPACING = 50;
export const WORLD_OPTIONS = { cellSize: 16, firstId: 1e6 };
const SPAN = 1000;
const DUNGEON_STEPS = 37;

const PLAYER = { shape: 'circle', fields: { name: 'string', gold: 'u32' }, unique: ['name'] };
const ITEM = { shape: 'none', fields: { owner: 'entity' }, index: ['owner'] };
const EXPECTED_ERRORS = ['INVALID_VALUE', 'DUPLICATE_KEY', 'NO_SUCH_SPACE'];

const itemId = (n) => PLAYERS + 1 + n * ITEM_SPACING;
const dungeonAt = (step) => `dungeon ${Math.floor(step / DUNGEON_STEPS)}`;

export function playStep(world, step) {
  const random = randomLcg(Math.imul(step, 0x9e3779b1) >>> 1);
  const below = (limit) => Math.floor(random() * limit);
  const [players, items] = [world.table('player', PLAYER), world.table('item', ITEM)];
  const teleport = (id, name) => world.teleport(id, { space: world.space(name), x: below(SPAN), y: below(SPAN) });
  const pay = (id, amount) => players.set(id, 'gold', players.get(id, 'gold') + amount);
  const actions = [
    function trade(buyer) {
      const [item, price] = [itemId(below(ITEMS)), below(GOLD_EACH)];
      pay(items.get(item, 'owner'), price);
      items.set(item, 'owner', buyer);
      world.meta.set('trades', (world.meta.get('trades') ?? 0) + 1);
      pay(buyer, -price);
    },
    function reforge(owner) {
      const [id] = items.findAll('owner', owner);
      if (!world.despawn(id)) return;
      items.spawn({ id, owner });
      players.set(owner, 'name', `name ${below(PLAYERS * 2)}`);
    },
    (id) => teleport(id, random() < 0.5 ? 'main' : dungeonAt(step)),
    (id) => world.park(id),
    (id) => world.unpark(id),
  ];

  if (step === 1) {
    for (let id = 1; id <= PLAYERS; id++)
      players.spawn({ id, x: below(SPAN), y: below(SPAN), name: `name ${id}`, gold: GOLD_EACH });
    for (let n = 0; n < ITEMS; n++) items.spawn({ id: itemId(n), owner: 1 + below(PLAYERS) });
  }
  if (step % DUNGEON_STEPS === 0) {
    const space = world.space(dungeonAt(step - 1));
    for (const id of world.query({ space }).box(0, 0, SPAN, SPAN).toArray()) teleport(id, 'main');
    space.drop();
  }
  for (let count = 1 + below(8); count > 0; count--) {
    try {
      world.transaction(() => actions[below(actions.length)](1 + below(PLAYERS)));
    } catch (error) {
      if (!EXPECTED_ERRORS.includes(error.code)) throw error;
    }
  }
  world.meta.set('step', step);
  world.tick();
}
