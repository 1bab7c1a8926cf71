import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { defer } from './clean-up.js';

const HOST = '127.0.0.1';
const END = Symbol('end');
const healthy = () => ({ held: false, dropping: false, delayMs: 0, budget: Infinity });

/** One direction of one connection. Its end waits in line behind its data. */
class Flow {
  #queue = [];
  #timer;

  constructor(from, to, faults, observe) {
    Object.assign(this, { from, to, faults });
    from.on('data', (chunk) => {
      observe(chunk);
      this.#add(chunk);
    });
    from.on('end', () => this.#add(END)).on('close', () => this.#add(END));
    from.on('error', () => {});
    to.on('drain', () => this.flush());
    to.on('close', () => {
      clearTimeout(this.#timer);
      this.flush();
    });
  }

  #add(chunk) {
    const { dropping, delayMs } = this.faults();
    if (dropping && chunk !== END) return;
    this.#queue.push({ chunk, due: performance.now() + delayMs });
    this.flush();
  }

  flush() {
    const { from, to } = this;
    const faults = this.faults();
    clearTimeout(this.#timer);
    if (to.destroyed) this.#queue = [];
    while (this.#queue.length > 0 && !faults.held) {
      const waitMs = this.#queue[0].due - performance.now();
      if (waitMs > 0) {
        this.#timer = setTimeout(() => this.flush(), waitMs);
        break;
      }
      const { chunk } = this.#queue.shift();
      if (chunk === END) {
        if (from.destroyed) to.destroySoon();
        else to.end();
      } else if (chunk.length < faults.budget) {
        faults.budget -= chunk.length;
        to.write(chunk);
      } else {
        to.write(chunk.subarray(0, faults.budget));
        faults.budget = Infinity;
        this.#queue = [];
        to.destroySoon();
        from.destroy();
      }
    }
    if (!to.destroyed && (to.writableNeedDrain || this.#queue.length > 256)) from.pause();
    else from.resume();
  }
}

/** A TCP relay on loopback. Faults hold for present and future connections until `restore()`. */
class FaultProxy {
  /** How many connections it has accepted, refused ones included. */
  accepted = 0;
  /** Bytes received from clients and from the server, whether or not they were passed on. */
  bytes = { requests: 0, replies: 0 };
  /** Each is called with `(chunk, 'requests' | 'replies', link)` before a chunk is relayed. */
  observers = new Set();
  #links = new Set();
  #faults = { requests: healthy(), replies: healthy() };
  #refusing = false;
  #turnAway = 0;
  #server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => this.#accept(client));

  constructor(targetPort) {
    /** Where new connections go. */
    this.targetPort = targetPort;
  }

  async listen() {
    await once(this.#server.listen(0, HOST), 'listening');
    this.port = this.#server.address().port;
    this.address = `${HOST}:${this.port}`;
    return this;
  }

  /** How many clients are connected now. */
  get connections() {
    return [...this.#links].filter(({ sockets }) => !sockets[0].destroyed).length;
  }

  /** Passes nothing on, not even a close, like a pulled cable. `restore()` delivers what was held. */
  silence() {
    this.#faults.requests.held = this.#faults.replies.held = true;
  }

  /** Requests arrive, and what the server sends is lost. */
  dropReplies() {
    this.#faults.replies.dropping = true;
  }

  /** Adds `ms` in each direction. */
  delay(ms) {
    this.#faults.requests.delayMs = this.#faults.replies.delayMs = ms;
  }

  /** Closes the present connections. New ones work. */
  cut() {
    for (const { sockets } of this.#links) for (const socket of sockets) socket.destroy();
  }

  /** Passes `bytes` more in one direction, then closes the connection that crossed the mark. */
  cutAfter(bytes, direction = 'replies') {
    this.#faults[direction].budget = bytes;
  }

  /** Closes the present connections, and resets each new one. */
  refuse() {
    this.#refusing = true;
    this.cut();
  }

  /** Resets new connections, and leaves the present ones alone, until `action` has settled. */
  async withoutNewConnections(action) {
    this.#turnAway++;
    await action().finally(() => this.#turnAway--);
  }

  restore() {
    this.#refusing = false;
    this.#faults = { requests: healthy(), replies: healthy() };
    for (const { flows } of this.#links) for (const flow of flows) flow.flush();
  }

  async close() {
    this.cut();
    await new Promise((resolve) => this.#server.close(resolve));
  }

  #accept(client) {
    this.accepted++;
    if (this.#refusing || this.#turnAway > 0)
      return void client.on('error', () => {}).resetAndDestroy();
    const server = connect({
      host: HOST,
      port: this.targetPort,
      allowHalfOpen: true,
      noDelay: true,
    });
    const link = { sockets: [client, server] };
    const flow = (from, to, direction) => {
      const observe = (chunk) => {
        this.bytes[direction] += chunk.length;
        for (const observer of this.observers) observer(chunk, direction, link);
      };
      return new Flow(from, to, () => this.#faults[direction], observe);
    };
    link.flows = [flow(client, server, 'requests'), flow(server, client, 'replies')];
    this.#links.add(link);
    for (const socket of link.sockets) {
      socket.on('close', () => client.destroyed && server.destroyed && this.#links.delete(link));
    }
  }
}

/** A proxy in front of a loopback port. Connect to its `address` or `port`. */
export async function startFaultProxy(targetPort) {
  const proxy = await new FaultProxy(targetPort).listen();
  defer(() => proxy.close());
  return proxy;
}
