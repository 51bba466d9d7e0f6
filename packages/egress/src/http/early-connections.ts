import { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';
import { couldDial } from '../dial/could-dial.js';
import type { Owner } from '../dial/race.js';
import type { Dialled, Route } from '../dial/router.js';
import type { Services } from '../services.js';

/**
 * TLS connections to servers, each begun at its tunnel's start or before, so that the first request need not wait
 * for the handshake. Nothing is sent on one until a request has been allowed.
 */
export class EarlyConnections {
  readonly #services: Services;
  readonly #waiting = new WeakMap<Route, () => Promise<Dialled>>();
  /** The routes of those that no tunnel has claimed yet. */
  readonly #unclaimed = new Set<Route>();

  constructor(services: Services) {
    this.#services = services;
  }

  open(route: Route, client: Owner): void {
    const { gate, router } = this.#services;
    const ahead = [...this.#unclaimed].find((dialled) => couldDial(route, dialled));
    const dialling = (ahead && this.take(ahead)) ?? router.dialTls(route, client);
    this.#hold(route, dialling, client, gate.limits.upstreamIdleTime);
  }

  /** Dials for a tunnel that has yet to open. */
  openAhead(route: Route): void {
    const { gate, router } = this.#services;
    const owner = Object.assign(new EventEmitter(), { destroyed: false });
    const cut = (): void => {
      owner.destroyed = true;
      owner.emit('close');
    };
    gate.sockets.onClose(cut);
    if (owner.destroyed) return;
    // Each connection needs a key of its own.
    const key = { ...route };
    let isDialling = true;
    const dialling = router.dialTls(route, owner).finally(() => (isDialling = false));
    this.#unclaimed.add(key);
    this.#hold(key, dialling, owner, gate.limits.unclaimedTime);
    // Once it is made and claimed, a change of rules closes it with its tunnel.
    const recheck = () => (isDialling || this.#unclaimed.has(key) ? router.recheck(route) : undefined);
    gate.beginFlow({ target: route.target, recheck, cut });
  }

  /** The connection that was begun for this tunnel, if it is still good. */
  take(route: Route): Promise<Dialled> | undefined {
    return this.#waiting.get(route)?.();
  }

  #hold(route: Route, dialling: Promise<Dialled>, owner: Owner, idleTime: number): void {
    let socket: Socket | undefined;
    let timer: NodeJS.Timeout | undefined;
    const release = (): void => {
      this.#waiting.delete(route);
      this.#unclaimed.delete(route);
      clearTimeout(timer);
      owner.off('close', drop);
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
      timer = setTimeout(drop, idleTime).unref();
      owner.once('close', drop);
      if (owner.destroyed) drop();
    }, drop);
  }
}
