import type { FieldSchema, TypeRef, TypeSchema } from '#interface';
import type { Definition, IdlModule } from '../model/idl-module.js';

/** The types and services of all modules, by key. */
export class Catalog {
  readonly #entries = new Map<string, { module: IdlModule; definition: Definition }>();
  readonly #withInput = new Set<string>();

  constructor(modules: readonly IdlModule[]) {
    const holders = new Map<string, string[]>();
    for (const module of modules) {
      for (const definition of module.definitions) {
        const { key } = definition;
        if (definition.kind !== 'const') this.#entries.set(key, { module, definition });
        if (definition.kind !== 'type' || definition.schema.kind === 'enum') continue;
        const { kind, fields } = definition.schema;
        if (kind === 'exception' || fields.some((field) => this.#isLooserAsInput(field))) {
          this.#withInput.add(key);
        }
        for (const { type } of fields) {
          if (typeof type === 'string' || !('ref' in type)) continue;
          if (!holders.has(type.ref)) holders.set(type.ref, []);
          holders.get(type.ref)?.push(key);
        }
      }
    }
    for (const key of this.#withInput) {
      for (const holder of holders.get(key) ?? []) this.#withInput.add(holder);
    }
  }

  get(key: string): { module: IdlModule; definition: Definition } {
    return this.#entries.get(key)!;
  }

  schemaOf(ref: string): TypeSchema {
    return (this.get(ref).definition as { schema: TypeSchema }).schema;
  }

  /** Whether more values can be encoded as `type` than decoding gives. */
  hasInput(type: TypeRef): boolean {
    if (typeof type === 'string') return type === 'i64';
    return !('ref' in type) || this.#withInput.has(type.ref);
  }

  #isLooserAsInput(field: FieldSchema): boolean {
    return field.default !== undefined || this.hasInput(field.type);
  }
}
