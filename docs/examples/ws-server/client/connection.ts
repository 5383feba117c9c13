import { BAD_NAME, type News, REPLACED } from '../shared/protocol.js';
import { Client } from './client.js';
import { show } from './dom.js';

const RECONNECT_MS = 500;
/** A packet comes in every tick, so this much silence means that the server hangs. A socket would not notice. */
const SILENCE_MS = 3000;

const REFUSALS = new Map([
  [BAD_NAME, 'A name has 2 to 16 letters or digits.'],
  [REPLACED, 'This character is now being played in another tab. Take it back, or choose another name.'],
]);

export interface Listener {
  onNews(news: News): void;
  onPacket(client: Client, byteCount: number): void;
  /** With a reason, the connection has ended for good. */
  onLost(reason?: string): void;
}

/** Logs in, and does so again whenever the connection fails. */
export function connect(name: string, listener: Listener): void {
  const socket = new WebSocket(`ws://${location.host}/?name=${encodeURIComponent(name)}`);
  const client = new Client(socket, listener.onNews);
  const watch = () => setTimeout(() => end('The server is not answering. Reconnecting'), SILENCE_MS);
  let watchdog = watch();

  function end(status: string, refusal?: string): void {
    clearTimeout(watchdog);
    socket.onmessage = socket.onclose = null;
    socket.close();
    show({ status });
    listener.onLost(refusal);
    if (refusal === undefined) setTimeout(() => connect(name, listener), RECONNECT_MS);
  }

  socket.binaryType = 'arraybuffer';
  socket.onclose = ({ code }) => end(REFUSALS.has(code) ? 'Not logged in' : 'Reconnecting', REFUSALS.get(code));
  socket.onmessage = ({ data }: MessageEvent<ArrayBuffer>) => {
    // If the replica refuses a packet, it refuses the later ones too, and the watchdog brings a fresh view.
    client.receive(data);
    clearTimeout(watchdog);
    watchdog = watch();
    show({ status: `Connected as ${name}` });
    listener.onPacket(client, data.byteLength);
  };
}
