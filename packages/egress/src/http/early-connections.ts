import type { Socket } from 'node:net';
import type { Owner } from '../dial/race.js';
import type { Dialled, Route } from '../dial/router.js';
import type { Services } from '../services.js';

/**
 * TLS connections to servers, each begun at its tunnel's start, so that the handshakes with the client and with the
 * server overlap. Nothing is sent on one until a request has been allowed.
 */
export class EarlyConnections {
  readonly #services: Services;
  readonly #waiting = new WeakMap<Route, () => Promise<Dialled>>();

  constructor(services: Services) {
    this.#services = services;
  }

  open(route: Route, client: Owner): void {
    const { gate, router } = this.#services;
    const dialling = router.dialTls(route, client);
    let socket: Socket | undefined;
    let timer: NodeJS.Timeout | undefined;
    const release = (): void => {
      this.#waiting.delete(route);
      clearTimeout(timer);
      client.off('close', drop);
      socket?.off('readable', drop).off('close', drop);
    };
    const drop = (): void => {
      release();
      socket?.destroy();
    };
    this.#waiting.set(route, () => {
      release();
      return dialling;
    });
    // After a failure, the first request dials for itself and reports what it meets.
    dialling.then((dialled) => {
      if (!this.#waiting.has(route)) return;
      // A server that speaks or hangs up before the first request has given up on the connection.
      socket = dialled.socket.once('readable', drop).once('close', drop);
      timer = setTimeout(drop, gate.limits.upstreamIdleTime).unref();
      client.once('close', drop);
      if (client.destroyed) drop();
    }, drop);
  }

  /** The connection that was begun for this tunnel, if it is still good. */
  take(route: Route): Promise<Dialled> | undefined {
    return this.#waiting.get(route)?.();
  }
}
