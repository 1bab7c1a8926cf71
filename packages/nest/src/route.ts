import type { MethodSchema, Service } from '#interface';

/** Our transport's id in Nest. It is also a handler's third argument, which marks a call as ours. */
export const THRIFT: symbol = Symbol.for('thriftkeeper.nest');

/** What `@ThriftMethod` tells the strategy, as the `thrift` entry of a message pattern's extras. */
export interface Route {
  readonly service: Service;
  readonly method: MethodSchema;
  /** The controller's method, such as `UserController.find`. */
  readonly owner: string;
}

/** The JavaScript name of a method or an argument. */
export function keyOf({ name, key }: { readonly name: string; readonly key?: string }): string {
  return key ?? name;
}
