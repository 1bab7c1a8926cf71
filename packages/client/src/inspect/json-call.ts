import { RpcError, type MethodSchema, type Service } from '#interface';
import { didYouMean } from '#support';
import { argumentsFromJson, exceptionClassOf, toJson, type Json } from '#wire';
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

/** Makes one call, with arguments and outcome in the JSON form. Other failures reject. */
export async function callWithJson(
  service: Service,
  name: string,
  argumentsText: string,
  options: ClientOptions,
): Promise<JsonOutcome> {
  const { schema } = service;
  const method = findMethod(service, name);
  const args = argumentsFromJson(schema, method, argumentsText);
  try {
    const value = await withClient(service, options, (client) =>
      (client as Record<string, (...args: unknown[]) => Promise<unknown>>)[method.key ?? name]!(
        ...args,
      ),
    );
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
