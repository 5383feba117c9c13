import { Client } from '@colyseus/sdk';
import { portOr } from '../common/listen.js';
import { serve } from './server.js';
import type { MeadowState } from './state.js';

const { url } = await serve(portOr(2567));
console.log(`The room 'meadow' is at ${url}`);

// A client to show it working: it walks in a wide circle and says what it has been sent.
const room = await new Client(url).joinOrCreate<MeadowState>('meadow');
let angle = 0;
setInterval(() => {
  angle += 0.4;
  room.send('steer', { x: Math.cos(angle), y: Math.sin(angle) });
  const { bodies, avatars } = room.state;
  const me = bodies?.get(String(avatars.get(room.sessionId)));
  if (me !== undefined) console.log(`At ${Math.round(me.x)}, ${Math.round(me.y)} a client sees ${bodies.size} bodies.`);
}, 1000);
