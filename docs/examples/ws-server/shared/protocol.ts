// A client connects to `/?name=ada` and sends actions as JSON. The server sends only packets, for a Replica.

import * as v from 'valibot';
import type { Vector } from '../../common/vector.js';
import { GOODS, SINGULAR } from './rules.js';

export const NAME = /^[a-z0-9]{2,16}$/;
export const MAX_CHAT_LENGTH = 200;
/** A client acknowledges this many packets at a time. */
export const PACKETS_PER_ACK = 10;
/** WebSocket close codes, after which a client must not reconnect by itself. */
export const BAD_NAME = 4000;
export const REPLACED = 4001;

const whole = (min: number, max: number) => v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max));
const id = whole(1, Number.MAX_SAFE_INTEGER);
const axis = v.pipe(v.number(), v.minValue(-2), v.maxValue(2));
/** Only its direction counts. */
const heading = v.object({ x: axis, y: axis });
const Stack = v.object({ good: v.picklist(GOODS), count: whole(1, 1_000_000) });
/** The seller gives `goods` to the buyer, for `price`. */
const Deal = v.object({ seller: id, buyer: id, goods: Stack, price: Stack });

/** All that a client may ask for. */
export const Action = v.variant('type', [
  v.object({ type: v.literal('step'), number: whole(1, 2 ** 32 - 1), heading }),
  v.object({ type: v.literal('shoot'), heading, tick: v.pipe(v.number(), v.finite()) }),
  v.object({ type: v.literal('say'), text: v.pipe(v.string(), v.nonEmpty(), v.maxLength(MAX_CHAT_LENGTH)) }),
  v.object({ type: v.literal('invite'), name: v.pipe(v.string(), v.regex(NAME)) }),
  v.object({ type: v.literal('offer'), deal: Deal }),
  v.object({ type: v.literal('accept'), deal: Deal }),
  v.object({ type: v.literal('join') }),
  v.object({ type: v.literal('leave') }),
  v.object({ type: v.literal('sneak') }),
  v.object({ type: v.literal('ack') }),
]);

export type Action = v.InferOutput<typeof Action>;
export type Stack = v.InferOutput<typeof Stack>;
export type Deal = v.InferOutput<typeof Deal>;

/** What the packets' events hold. */
export type News =
  | { type: 'welcome'; isNew: boolean }
  | { type: 'notice'; text: string }
  | { type: 'said'; name: string; text: string }
  | { type: 'shot'; from: Vector; to: Vector }
  | { type: 'offered'; name: string; deal: Deal }
  | { type: 'invited'; name: string }
  | { type: 'party'; names: string[] };

export function describeStack({ good, count }: Stack): string {
  return `${count} ${count === 1 ? SINGULAR[good] : good}`;
}

export function describeDeal({ goods, price }: Deal): string {
  return `${describeStack(goods)} for ${describeStack(price)}`;
}
