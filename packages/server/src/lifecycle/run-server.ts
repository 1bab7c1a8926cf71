import { randomBytes } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { AddressInfo, Server as Listener } from 'node:net';
import type { TlsOptions } from 'node:tls';
import { formatHostPort, isLoopback } from '#support';
import { acquireRegistry, localAddressOf } from '#store';
import { chooseHosts, namedHost } from './addresses.js';
import type { Backend } from './backend.js';
import { Lifecycle } from './lifecycle.js';
import { listen } from './listen.js';
import type { ServerSettings } from '../config/options.js';
import { Registrar } from './registrar.js';

/** A running server. */
export interface Server extends AsyncDisposable {
  /** The port that it listens on, or 0 on a Unix socket. */
  readonly port: number;
  /**
   * `false` takes the server out of service without stopping it: it leaves the registry, our
   * clients stop sending, and its health is `NOT_SERVING`. `true` brings it back.
   */
  setServing(serving: boolean): Promise<void>;
  /**
   * Takes a renewed certificate. `options` are laid over the `tls` options in force, and apply to
   * new connections; open ones go on. It rejects, and changes nothing, if they are unusable.
   */
  setTls(options: TlsOptions): Promise<void>;
  /**
   * Serves one Thrift request inside another HTTP server, such as an Express or Fastify
   * application's. It needs no `http` option. With `workers`, call it in a worker.
   */
  handleHttp(this: void, request: IncomingMessage, response: ServerResponse): void;
  /** Drains and stops, within `drainTimeoutMs`. */
  close(): Promise<void>;
}

/**
 * Starts a server around `backend`: policy first, then the port, then the registration. One that
 * `ownsProcess` is closed by a deploy, and so expects a successor.
 */
export async function runServer(
  settings: ServerSettings,
  backend: Backend,
  { workers, ownsProcess }: { workers: number; ownsProcess: boolean },
): Promise<Server> {
  const { registry, path, logger } = settings;
  const lease =
    registry === false || path !== undefined
      ? undefined
      : await acquireRegistry(registry, { logger, allowOffline: true });
  const registrar = lease && new Registrar(lease, logger);
  let listener: Listener | undefined;
  try {
    const services = await backend.load();
    await registrar?.follow(services, settings, backend);

    const routed =
      lease && namedHost(settings) === undefined ? await localAddressOf(lease) : undefined;
    const hosts = chooseHosts(settings, routed);
    listener = await listen(
      path === undefined ? { host: hosts.listen, port: settings.port } : { path },
      (socket) => backend.accept(socket),
      logger,
    );
    const port = path === undefined ? (listener.address() as AddressInfo).port : 0;
    const advertised = { host: hosts.advertised, port: settings.advertise?.port || port };
    const id = randomBytes(8).toString('hex');
    const nodes = await backend.place({ ...advertised, id, workers, startedAt: Date.now() });
    await registrar?.publish(nodes);

    const where = lease ? `as ${formatHostPort(advertised)} in ${lease.address}` : 'unregistered';
    logger.info(`Serving ${services.join(', ')} on ${path ?? `port ${port}`}, ${where}.`);
    if (
      (path ?? settings.host) === undefined &&
      hosts.listen !== undefined &&
      isLoopback(hosts.listen)
    ) {
      logger.info('It listens on loopback only. For other machines to call it, set "advertise".');
    }
    const announced = registrar !== undefined && nodes.length > services.length;
    const lifecycle = new Lifecycle({
      settings,
      backend,
      listener,
      registrar,
      nodes,
      announced,
      ownsProcess,
    });
    const close = (): Promise<void> => lifecycle.close();
    return {
      port,
      setServing: (serving) => lifecycle.setServing(serving),
      setTls: (options) => backend.setTls(options),
      handleHttp: (request, response) => backend.handleHttp(request, response),
      close,
      [Symbol.asyncDispose]: close,
    };
  } catch (error) {
    listener?.close();
    await Promise.all([backend.close(0), registrar?.close()]);
    throw error;
  }
}
