import { Replica } from 'hinterland/replica';
import { towards, type Vector } from '../../common/vector.js';
import { type Action, type News, PACKETS_PER_ACK } from '../shared/protocol.js';
import { type Tables, walk } from '../shared/rules.js';

type Step = Extract<Action, { type: 'step' }>;

/** A player's side of one connection. It has no screen, so the page and the bots share it. */
export class Client {
  readonly replica = new Replica<Tables>({
    // Only its owner is sent a player's `lastStep`.
    onEnter: (entity) => {
      if ('lastStep' in entity) this.id = entity.id;
    },
    onEvent: (_name, news) => this.onNews(news as News),
  });
  /** The player's id, or 0 until it has come into view. */
  id = 0;
  /** Where the player will be once the server has taken all the steps that were sent. */
  predicted: Vector = { x: 0, y: 0 };
  private unconfirmed: Step[] = [];
  private stepCount = 0;
  private packetCount = 0;

  constructor(
    private readonly socket: { send(text: string): void },
    private readonly onNews: (news: News) => void,
  ) {}

  get me() {
    return this.replica.get(this.id, 'player');
  }

  get space(): string | undefined {
    return this.replica.spaceOf(this.id);
  }

  send(action: Action): void {
    this.socket.send(JSON.stringify(action));
  }

  receive(packet: Uint8Array | ArrayBuffer): void {
    this.replica.apply(packet);
    if (++this.packetCount % PACKETS_PER_ACK === 0) this.send({ type: 'ack' });
    const { me, space } = this;
    if (me === undefined) return;
    const { lastStep = 0 } = me;
    this.stepCount = Math.max(this.stepCount, lastStep);
    this.unconfirmed = this.unconfirmed.filter(({ number }) => number > lastStep);
    this.predicted = this.unconfirmed.reduce((place, { heading }) => walk(place, heading, space), { x: me.x, y: me.y });
  }

  /** Call it once a tick while the player walks. */
  step(heading: Vector): void {
    if (this.me === undefined) return;
    const step: Step = { type: 'step', number: ++this.stepCount, heading };
    this.send(step);
    this.unconfirmed.push(step);
    this.predicted = walk(this.predicted, heading, this.space);
  }

  /** Aims at where an entity was at `tick`, which is the moment that the screen shows. */
  shootAt(id: number, tick: number): void {
    this.send({ type: 'shoot', heading: towards(this.predicted, this.replica.sample(id, tick), 1), tick });
  }
}
