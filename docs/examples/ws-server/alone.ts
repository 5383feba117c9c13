import type { Observer, ObserverOptions } from 'hinterland';
import type { Game } from './game/game.js';
import type { Door, Host } from './game/host.js';
import type { Message } from './game/messages.js';

type OnPacket = (packet: Uint8Array, follow: number) => void;

/** Runs the whole game in one process. It does the work of a realm's shards and gateway. */
export class Alone implements Host, Door {
  readonly name = 'alone';
  private readonly inbox: { id: number; message: Message }[] = [];
  private readonly views = new Map<string, { observer: Observer; follow: number }>();
  private readonly clients = new Map<string, OnPacket>();

  constructor(private readonly game: Game) {
    game.host = this;
  }

  ownerAt(): string {
    return this.name;
  }

  send(id: number, message: Message): void {
    this.inbox.push({ id, message });
  }

  observe(key: string, options: ObserverOptions & { follow: number }): Observer {
    this.observer(key)?.dispose();
    const observer = this.game.world.observe(options);
    this.views.set(key, { observer, follow: options.follow });
    return observer;
  }

  observer(key: string): Observer | undefined {
    const view = this.views.get(key);
    // The game disposes of an observer when it parks the player.
    if (view !== undefined && this.game.world.spaceOf(view.follow) === undefined) this.views.delete(key);
    return this.views.get(key)?.observer;
  }

  attach(key: string, onPacket: OnPacket): () => void {
    this.observer(key)?.reset();
    this.clients.set(key, onPacket);
    return () => void (this.clients.get(key) === onPacket && this.clients.delete(key));
  }

  tick(): void {
    const { game, inbox } = this;
    game.update();
    // This also reaches the messages that these ones send. So no checkpoint holds half of a trade.
    for (const { id, message } of inbox) game.receive(id, message);
    inbox.length = 0;
    game.world.tick();

    const watched = [...this.views].filter(([key]) => this.observer(key) && this.clients.has(key));
    const packets = game.world.encode(watched.map(([, { observer }]) => observer));
    for (const [at, [key, { follow }]] of watched.entries()) this.clients.get(key)?.(packets[at], follow);
  }
}
