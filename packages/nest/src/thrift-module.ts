import {
  Inject,
  type DynamicModule,
  type FactoryProvider,
  type OnApplicationShutdown,
} from '@nestjs/common';
import type { Service } from '#interface';
import { closeClient, getBalancedClient, type ClientOptions } from '#client';
import { checkService } from './check-service.js';

export interface ClientProviderOptions {
  /** For a second client of one service, which `@Inject(token)` gives. Default: `clientToken(service)`. */
  readonly token?: string | symbol;
  /** Lets every module inject the client. Default `false`: only those that import it. */
  readonly global?: boolean;
}

export interface AsyncClientOptions extends ClientProviderOptions {
  /** The modules that export what `inject` names. */
  readonly imports?: DynamicModule['imports'];
  /** The providers that `useFactory` takes. */
  readonly inject?: FactoryProvider['inject'];
  readonly useFactory: (...injected: never[]) => ClientOptions | Promise<ClientOptions>;
}

const tokens = new WeakMap<Service, symbol>();

/** The clients that the module made. A test's mock in place of one is not ours to close. */
const made = new WeakSet<object>();

/** The token of a service's client, for `app.get`, `inject` and `overrideProvider`. */
export function clientToken(service: Service): symbol {
  checkService('clientToken', service);
  if (!tokens.has(service)) tokens.set(service, Symbol(`${service.name} client`));
  return tokens.get(service)!;
}

/** Injects the client that `ThriftModule` provides for `service`. */
export function InjectClient(service: Service): PropertyDecorator & ParameterDecorator {
  checkService('@InjectClient', service);
  return Inject(clientToken(service));
}

/** Provides clients. They close in `onApplicationShutdown`, after the servers have drained. */
export class ThriftModule {
  /** Provides a client with these options of `getBalancedClient`. */
  static register(
    service: Service,
    { token, global, ...options }: ClientOptions & ClientProviderOptions = {},
  ): DynamicModule {
    return ThriftModule.registerAsync(service, { token, global, useFactory: () => options });
  }

  /** Provides a client whose options come from other providers. */
  static registerAsync(service: Service, options: AsyncClientOptions): DynamicModule {
    checkService('ThriftModule', service);
    if (typeof options?.useFactory !== 'function') {
      throw new TypeError('ThriftModule.registerAsync: "useFactory" must be a function.');
    }
    const { token = clientToken(service), global, imports, inject, useFactory } = options;
    const client: FactoryProvider = {
      provide: token,
      inject,
      async useFactory(...injected: never[]) {
        const opened = await getBalancedClient(service, await useFactory(...injected));
        made.add(opened);
        return opened;
      },
    };
    // A provider of its own, since every string key of a client belongs to the IDL.
    const closer: FactoryProvider<OnApplicationShutdown> = {
      provide: Symbol(`${service.name} client's closer`),
      inject: [token],
      useFactory: (provided: object) => ({
        onApplicationShutdown: () => made.has(provided) && closeClient(provided),
      }),
    };
    return { module: ThriftModule, global, imports, providers: [client, closer], exports: [token] };
  }
}
