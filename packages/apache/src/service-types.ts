/** The types of both ends, worked out from a generated `.d.ts` or from an interface of the user's. */
import type { Service } from '#interface';

/** The exports of a service's file from `thrift --gen js:node`. */
export interface ApacheModule<Api extends object = object> {
  readonly Client: new (...args: never[]) => Api;
  readonly Processor: new (...args: never[]) => object;
}

/** The last argument of a handler in callback style. */
export type Callback<Result = unknown> = (error?: unknown, result?: Result) => void;

/** What is known of a module that has no declarations. */
export type UntypedApi = Record<string, (...args: unknown[]) => unknown>;

/** A generated `.d.ts` gives each method two overloads, and the first is the one with no callback. */
type Signature<Method> = Method extends {
  (...args: infer Args): infer Result;
  (...args: infer _Args): unknown;
}
  ? { args: Args; result: Awaited<Result> }
  : never;

type ClientMethods<Api> = {
  readonly [Name in keyof Api as Name extends 'then' ? 'then_' : Name]: (
    ...args: Signature<Api[Name]>['args']
  ) => Promise<Signature<Api[Name]>['result']>;
};

/** One signature for both styles, since TypeScript infers no parameter from a union of two. */
type Handler<Args extends unknown[], Result> = (
  ...args: [...Args, callback: Callback<Result>]
) => Result | void | PromiseLike<Result | void>;

type Handlers<Api> = {
  [Name in keyof Api]: Handler<Signature<Api[Name]>['args'], Signature<Api[Name]>['result']>;
};

/** What `apacheService` gives. `Api` has a function for each method of the service. */
export type ApacheService<Api extends object = UntypedApi> = string extends keyof Api
  ? Service<Record<string, (...args: unknown[]) => Promise<unknown>>, object>
  : Service<ClientMethods<Api>, Handlers<Api>>;
