import * as v from 'valibot';
import { Action } from '../shared/protocol.js';
import { GOODS, SINGULAR } from '../shared/rules.js';
import type { Client } from './client.js';
import { element } from './dom.js';

const MAX_LINES = 100;
const HELP = 'Try "/invite bo", "/leave", or "/trade bo 3 coins for 1 gem" with a player in view.';

export function log(text: string, className = 'notice'): void {
  const lines = element('log');
  lines.append(Object.assign(document.createElement('p'), { textContent: text, className }));
  if (lines.childElementCount > MAX_LINES) lines.firstElementChild?.remove();
  lines.scrollTop = lines.scrollHeight;
}

/** Sends a line of chat, or the command in it. */
export function submit(client: Client, line: string): void {
  const { success, output } = v.safeParse(Action, parse(client, line));
  if (success) client.send(output);
  else log(HELP);
}

function parse({ id: seller, replica }: Client, text: string): unknown {
  if (!text.startsWith('/')) return { type: 'say', text };
  const [command, name, count, good, , priceCount, priceGood] = text.toLowerCase().split(/\s+/);
  if (command === '/invite') return { type: 'invite', name };
  if (command === '/leave') return { type: 'leave' };
  if (command !== '/trade') return undefined;
  const buyer = replica.ids().find((id) => id !== seller && replica.get(id, 'player')?.name === name);
  return { type: 'offer', deal: { seller, buyer, goods: stackOf(count, good), price: stackOf(priceCount, priceGood) } };
}

function stackOf(count: string, word: string): unknown {
  return { count: Number(count), good: GOODS.find((good) => good === word || SINGULAR[good] === word) };
}
