import { WebSocket } from 'ws';
import type { News } from '../shared/protocol.js';
import { Client } from './client.js';

/** A client in Node, for tests and for load. */
export class Bot extends Client {
  readonly connection: WebSocket;
  /** All that it has heard, oldest first. */
  readonly news: News[];

  constructor(url: string, name: string) {
    const connection = new WebSocket(`${url}/?name=${name}`);
    const news: News[] = [];
    super(connection, (item) => news.push(item));
    this.connection = connection;
    this.news = news;
    connection.on('message', (packet: Buffer) => this.receive(packet));
  }
}
