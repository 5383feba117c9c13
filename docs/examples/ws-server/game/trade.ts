// The two sides of a trade may be on different shards, where no transaction reaches both. So each changes only its own
// bag, and the goods travel in messages, which count exactly once.

import { type Deal, describeDeal, type Stack } from '../shared/protocol.js';
import type { Game, Player } from './game.js';

export function addToBag({ players }: Game, id: number, { good, count }: Stack): void {
  players.set(id, good, (players.get(id, good) ?? 0) + count);
}

function takeFromBag({ players }: Game, player: Player, { good, count }: Stack): boolean {
  if (player[good] < count) return false;
  players.set(player.id, good, player[good] - count);
  return true;
}

/** Both must be here, if only as a neighbour's ghost. So no message goes to an id that a client made up. */
function isBetweenPlayers({ players }: Game, { seller, buyer }: Deal): boolean {
  return seller !== buyer && [seller, buyer].every((id) => players.get(id, 'name') !== undefined);
}

/** First the seller makes an offer, in place of any earlier one. */
export function offer(game: Game, seller: Player, deal: Deal): void {
  if (deal.seller !== seller.id || !isBetweenPlayers(game, deal)) return;
  game.players.set(seller.id, 'offer', JSON.stringify(deal));
  game.host.send(deal.buyer, { type: 'tell', news: { type: 'offered', name: seller.name, deal } });
  game.tell(seller, { type: 'notice', text: `You offered ${describeDeal(deal)}.` });
}

/** Then the buyer pays. */
export function accept(game: Game, buyer: Player, deal: Deal): void {
  if (deal.buyer !== buyer.id || !isBetweenPlayers(game, deal)) return;
  if (takeFromBag(game, buyer, deal.price)) game.host.send(deal.seller, { type: 'pay', deal });
  else game.tell(buyer, { type: 'notice', text: 'You cannot afford that.' });
}

/** Last, the seller sends the goods. If the offer no longer stands, it sends the payment back. */
export function sell(game: Game, seller: Player, deal: Deal): void {
  const { host } = game;
  if (seller.offer !== JSON.stringify(deal) || !takeFromBag(game, seller, deal.goods)) {
    host.send(deal.buyer, { type: 'receive', stack: deal.price, text: 'That offer no longer stands.' });
    return;
  }
  game.players.set(seller.id, 'offer', '');
  host.send(deal.seller, { type: 'receive', stack: deal.price, text: `You sold ${describeDeal(deal)}.` });
  host.send(deal.buyer, { type: 'receive', stack: deal.goods, text: `You bought ${describeDeal(deal)}.` });
}
