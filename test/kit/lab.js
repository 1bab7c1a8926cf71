// Servers and clients of idl/lab.thrift in this process, which end with the test.
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { closeClient, getBalancedClient } from 'thriftkeeper/client';
import { implement, startServer } from 'thriftkeeper/server';
import { Lab } from '../../gen-nodejs/lab.js';
import { defer } from './clean-up.js';
import { recordingLogger } from './recording-logger.js';

export const memoryRegistry = () => `memory:${randomUUID()}`;

export function labHandlers(name) {
  return {
    whoami: () => name,
    work: (callId, ms) => (ms ? delay(ms, name) : name),
    echo: (text) => text,
    blob: (size) => Buffer.alloc(size, 7),
    climb: () => 0,
    note() {},
    close() {},
  };
}

/** `service` holds the options of `implement`. With no `registry`, the server is unregistered. */
export async function serveLab({ name = 'lab', handlers, service, ...options } = {}) {
  const logger = recordingLogger();
  const server = await startServer({
    services: [implement(Lab, { ...labHandlers(name), ...handlers }, service)],
    registry: false,
    host: '127.0.0.1',
    drainTimeoutMs: 300,
    logger,
    ...options,
  });
  defer(() => server.close());
  return { ...server, logger, address: `127.0.0.1:${server.port}` };
}

export async function labClient(options) {
  const client = await getBalancedClient(Lab, { logger: recordingLogger(), ...options });
  defer(() => closeClient(client, { timeoutMs: 0 }));
  return client;
}

/** One server, and a client that finds it in a registry of their own. */
export async function labPair(serverOptions, clientOptions) {
  const registry = memoryRegistry();
  const server = await serveLab({ registry, ...serverOptions });
  return { registry, server, client: await labClient({ registry, ...clientOptions }) };
}

/** A handler that answers when the test says. `calls` holds `{ args, context, resolve, reject }`. */
export function heldHandler() {
  const calls = [];
  const handler = (...args) =>
    new Promise((resolve, reject) => calls.push({ context: args.pop(), args, resolve, reject }));
  return Object.assign(handler, { calls });
}

/** Resolves to what `promise` rejects with, and rejects if it resolves. */
export function failureOf(promise) {
  return promise.then(
    (value) => Promise.reject(new Error(`Expected a failure, and got ${value}`)),
    (error) => error,
  );
}

/** How often each answer came in `count` calls, made one after another. */
export async function tally(count, call) {
  const counts = {};
  for (let i = 0; i < count; i++) {
    const answer = await call(i);
    counts[answer] = (counts[answer] ?? 0) + 1;
  }
  return counts;
}
