import { Replica } from 'hinterland/replica';
import type { Body, ClientMessage, Welcome } from '../protocol.js';
import { onHeading } from './controls.js';
import { Scene } from './scene.js';

const RECONNECT_MS = 500;

const scene = new Scene();
// One replica serves every connection: the first packet of each replaces whatever it held.
const replica = new Replica<Body>({ onEnter: (body) => scene.add(body), onLeave: (body) => scene.remove(body) });
let welcome: Welcome | undefined;
let socket = connect();

function connect(): WebSocket {
  const opening = new WebSocket(`ws://${location.host}/?token=${welcome?.token ?? ''}`);
  opening.binaryType = 'arraybuffer';
  opening.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
    if (typeof data === 'string') greet(JSON.parse(data));
    else receive(data);
  };
  opening.onclose = () => {
    show({ status: 'Reconnecting' });
    setTimeout(() => {
      socket = connect();
    }, RECONNECT_MS);
  };
  return opening;
}

function greet(message: Welcome): void {
  welcome = message;
  show({ status: 'Connected', world: message.worldSize.toLocaleString('en') });
}

function receive(packet: ArrayBuffer): void {
  try {
    replica.apply(packet);
  } catch (error) {
    socket.close(); // A refused packet changes nothing, and reconnecting brings a fresh view.
    throw error;
  }
  send({ type: 'ack' });

  const me = replica.get(welcome?.playerId ?? 0);
  if (me === undefined) return;
  show({
    seen: replica.size,
    packet: `${packet.byteLength.toLocaleString('en')} bytes`,
    position: `${Math.round(me.x)}, ${Math.round(me.y)}`,
    caught: me.caught ?? 0,
  });
}

function send(message: ClientMessage): void {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

/** Writes each value into the element with that id. */
function show(values: Record<string, string | number>): void {
  for (const [id, value] of Object.entries(values)) document.getElementById(id)?.replaceChildren(String(value));
}

onHeading((heading) => send({ type: 'steer', heading }));

requestAnimationFrame(function frame(nowMs) {
  if (welcome !== undefined) scene.draw(welcome, nowMs);
  requestAnimationFrame(frame);
});
