import { TICK_MS } from '../../common/rules.js';
import { lengthOf } from '../../common/vector.js';
import { type Action, describeDeal, describeStack, type News } from '../shared/protocol.js';
import { GOODS, STEALTH } from '../shared/rules.js';
import { log, submit } from './chat.js';
import type { Client } from './client.js';
import { connect } from './connection.js';
import { watchControls } from './controls.js';
import { element, show } from './dom.js';
import { Scene } from './scene.js';

const scene = new Scene();
const login = element<HTMLDialogElement>('login');
const nameInput = element<HTMLInputElement>('name');
const lineInput = element<HTMLInputElement>('line');
let client: Client | undefined;

function askForName(reason: string): void {
  nameInput.value = sessionStorage.name ?? '';
  sessionStorage.removeItem('name');
  show({ reason });
  login.showModal();
}

function onLost(reason?: string): void {
  client = undefined;
  if (reason !== undefined) askForName(reason);
}

function onPacket(current: Client, byteCount: number): void {
  client = current;
  const { me, replica, space } = current;
  if (me === undefined) return;
  show({
    hp: me.hp ?? 0,
    bag: GOODS.map((good) => describeStack({ good, count: me[good] ?? 0 }).replace(' ', '\u00a0')).join(', '),
    position: `${Math.round(me.x)}, ${Math.round(me.y)}${space === 'main' ? '' : ` in ${space}`}`,
    seen: replica.size,
    packet: `${byteCount.toLocaleString('en')} bytes`,
    sneak: me.category & STEALTH ? 'Show yourself' : 'Sneak',
  });
}

function onNews(news: News): void {
  if (news.type === 'welcome') greet(news.isNew);
  else if (news.type === 'notice') log(news.text);
  else if (news.type === 'said') log(`${news.name}: ${news.text}`, 'said');
  else if (news.type === 'shot') scene.addShot(news);
  else if (news.type === 'party') show({ party: news.names.join(', ') });
  else if (news.type === 'invited') propose(`Join ${news.name}'s party`, { type: 'join' });
  else propose(`Buy ${describeDeal(news.deal)} from ${news.name}`, { type: 'accept', deal: news.deal });
}

function greet(isNew: boolean): void {
  const { name, played } = sessionStorage;
  if (!isNew) log(`Welcome back, ${name}.`);
  else if (played === name) log(`The server no longer has your character, so this is a new ${name}.`);
  else log(`Welcome, ${name}. This is a new character.`);
  sessionStorage.played = name;
}

function propose(text: string, action: Action): void {
  const button = Object.assign(element('accept'), { textContent: text, hidden: false });
  button.onclick = () => {
    button.hidden = true;
    client?.send(action);
  };
}

const shoot = () => client && scene.shoot(client);
const heading = watchControls(element('scene'), shoot);
element('shoot').onclick = shoot;
element('sneak').onclick = () => client?.send({ type: 'sneak' });
// A click leaves the focus where it was, so the space bar still shoots.
for (const id of ['shoot', 'sneak', 'accept']) element(id).onmousedown = (event) => event.preventDefault();
element('chat').onsubmit = (event) => {
  event.preventDefault();
  if (client === undefined) return;
  if (lineInput.value.trim() !== '') submit(client, lineInput.value.trim());
  lineInput.value = '';
  lineInput.blur();
};

// Each tab remembers its own name through a reload.
login.onclose = () => {
  sessionStorage.name = nameInput.value.toLowerCase();
  play();
};
const play = () => connect(sessionStorage.name, { onNews, onPacket, onLost });
if (sessionStorage.name === undefined) askForName('Choose a name. A new one makes a new character.');
else play();

setInterval(() => lengthOf(heading()) > 0 && client?.step(heading()), TICK_MS);
requestAnimationFrame(function frame(nowMs) {
  requestAnimationFrame(frame);
  if (client?.me !== undefined) scene.draw(client, nowMs);
});
