import { SCHEMA_FORMAT, type Service, type TypeScope } from '#interface';
import type { Reader } from '../io/reader.js';
import type { Writer } from '../io/writer.js';
import type { ProtocolName } from '../protocol/protocol.js';
import { protocols } from '../protocol/protocols.js';
import { checkSchema } from './check-schema.js';
import { reading } from './read-source.js';
import { Unit, type Direction } from './unit.js';
import { writing } from './write-source.js';

/** One struct by itself, with no message around it. Both throw `WireError`. */
export interface StructCodec {
  readonly write: (w: Writer, value: unknown) => void;
  readonly read: (r: Reader) => unknown;
}

/** Compiles the struct, union or exception that `scope` has under `ref`. */
export function structCodec(
  { types, exceptions }: TypeScope,
  ref: string,
  protocol: ProtocolName,
): StructCodec {
  const schema = { format: SCHEMA_FORMAT, name: ref, methods: [], types };
  checkSchema(schema);
  const service: Service = { name: ref, schema, exceptions };
  const compile = <F>(direction: Direction, parameters: string): F => {
    const unit = new Unit(service, protocols[protocol], direction, new Map());
    return unit.link(
      `function (${parameters}) { const d = 0; return ${unit.call({ ref }, parameters)}; }`,
    );
  };
  return { write: compile(writing, 'w, v'), read: compile(reading, 'r') };
}
