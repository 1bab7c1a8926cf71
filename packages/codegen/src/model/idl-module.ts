/** Checked IDL: what the emitter, `loadIdl` and the compatibility check work from. */
import {
  SCHEMA_FORMAT,
  type ConstantValue,
  type ModuleSchema,
  type TypeRef,
  type TypeSchema,
} from '#interface';

interface Exported {
  /** Its key in schemas, such as `user.User`. */
  readonly key: string;
  /** The name in the IDL. */
  readonly name: string;
  /** The name in JavaScript. */
  readonly exportName: string;
  readonly doc: string | undefined;
}

export type DeclaredService = ModuleSchema['services'][string];

export type DefinitionBody =
  | { readonly kind: 'type'; readonly schema: TypeSchema }
  | { readonly kind: 'service'; readonly schema: DeclaredService }
  | { readonly kind: 'typedef'; readonly type: TypeRef }
  | { readonly kind: 'const'; readonly type: TypeRef; readonly value: ConstantValue };

export type Definition = Exported & DefinitionBody;

export interface IdlModule {
  /** Its path in the output without the extension, and the prefix of its keys. */
  readonly id: string;
  /** The IDL file. */
  readonly path: string;
  readonly includes: readonly IdlModule[];
  readonly definitions: readonly Definition[];
}

export function moduleSchema({ definitions }: IdlModule): ModuleSchema {
  const types: Record<string, TypeSchema> = {};
  const services: Record<string, DeclaredService> = {};
  for (const definition of definitions) {
    if (definition.kind === 'type') types[definition.key] = definition.schema;
    if (definition.kind === 'service') services[definition.key] = definition.schema;
  }
  return { format: SCHEMA_FORMAT, types, services };
}
