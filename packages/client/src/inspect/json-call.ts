import { RpcError, type MethodSchema, type Service } from '#interface';
import { didYouMean } from '#support';
import { argumentsFromJson, exceptionClassOf, toJson, type Json } from '#wire';
import { openSession } from '../client.js';
import type { ClientOptions } from '../options/client-options.js';
import { withClient } from './reflection.js';

/** A method's result, `null` for `void`, or the declared exception that it threw. */
export type JsonOutcome =
  { readonly result: Json } | { readonly exception: string; readonly fields: Json };

export function findMethod({ name: service, schema }: Service, name: string): MethodSchema {
  const method = schema.methods.find((each) => each.name === name);
  if (method) return method;
  const names = schema.methods.map((each) => each.name);
  const advice = didYouMean(name, names) || ` It has: ${names.join(', ')}.`;
  const message = `${service} has no method "${name}".${advice}`;
  throw new RpcError('UNKNOWN_METHOD', message, { service, method: name, executed: 'no' });
}

type Methods = Record<string, (...args: unknown[]) => Promise<unknown>>;

/** Makes a call, with arguments and outcome in the JSON form. Other failures reject. */
export type JsonCaller = (method: string, argumentsText: string) => Promise<JsonOutcome>;

/** Makes one call, on a client of its own. */
export function callWithJson(
  service: Service,
  name: string,
  argumentsText: string,
  options: ClientOptions,
): Promise<JsonOutcome> {
  return callThrough(service, name, argumentsText, (call) =>
    withClient(service, options, (client) => call(client as Methods)),
  );
}

/** Gives `work` a caller whose calls all use one connection. */
export function withJsonSession<T>(
  service: Service,
  options: ClientOptions,
  work: (call: JsonCaller) => Promise<T>,
): Promise<T> {
  return withClient(service, options, async (client) => {
    const session = await openSession(client as Methods);
    return work((name, text) => callThrough(service, name, text, (call) => call(session)));
  });
}

/** `useClient` runs only once the method and its arguments are known to be right. */
async function callThrough(
  service: Service,
  name: string,
  argumentsText: string,
  useClient: (call: (client: Methods) => Promise<unknown>) => Promise<unknown>,
): Promise<JsonOutcome> {
  const { schema } = service;
  const method = findMethod(service, name);
  const args = argumentsFromJson(schema, method, argumentsText);
  try {
    const value = await useClient((client) => client[method.key ?? name]!(...args));
    return { result: method.returns === undefined ? null : toJson(schema, method.returns, value) };
  } catch (error) {
    for (const { type } of method.throws ?? []) {
      const { ref } = type as { ref: string };
      if (!(error instanceof exceptionClassOf(service, ref))) continue;
      return { exception: schema.types[ref]!.name, fields: toJson(schema, type, error) };
    }
    throw error;
  }
}
