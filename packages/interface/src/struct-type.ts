import type { DefinedModule } from './define-module.js';

/**
 * A struct, union or exception, as exported by a generated module or `loadIdl()`. Pass it to the
 * functions of `thriftkeeper/values`.
 */
export interface StructType<Value = unknown, Input = Value> {
  /** The name in the IDL. */
  readonly name: string;
  /** Its key in the schema of `module`, such as `user.User`. */
  readonly key: string;
  readonly module: DefinedModule;
  /** Carries what decoding gives and what encoding takes. It has no value at run time. */
  readonly $types?: { readonly value: Value; readonly input: Input };
}
