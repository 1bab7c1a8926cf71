/**
 * Finds the methods of a generated module. Its argument and result structs are private, and only
 * these functions of `Client` and `Processor` reach them. None of them needs `thrift.Q` as we call
 * it, and neither class is ever constructed.
 */
export interface GeneratedMethod {
  /** The name in the IDL. */
  readonly name: string;
  /** The property of a client, which must not pass for a promise. */
  readonly key: string;
  readonly arity: number;
  /** `Client.prototype.send_…`: writes the arguments. */
  readonly send: (this: object, ...args: unknown[]) => void;
  /** `Client.prototype.recv_…`: reads a reply. Absent for a oneway method. */
  readonly recv?: (this: object, input: object, messageType: number, seqId: string) => void;
  /** `Processor.prototype.process_…`: reads the arguments, and gives its handler a callback. */
  readonly process: (this: object, seqId: number, input: object, output: object) => void;
}

type Functions = Record<string, ((...args: unknown[]) => void) | undefined>;
type Exports = Partial<Record<'Client' | 'Processor', { prototype?: Functions }>>;

const PROCESS = 'process_';

/** Those of the services that it extends come first. */
function propertyNames(prototype: object | null): string[] {
  if (prototype === null) return [];
  const base = Object.getPrototypeOf(prototype) as object | null;
  return [...propertyNames(base), ...Object.getOwnPropertyNames(prototype)];
}

/** By name. */
export function generatedMethods(caller: string, module: unknown): Map<string, GeneratedMethod> {
  const exports = module as Exports | null | undefined;
  const client = exports?.Client?.prototype;
  const processor = exports?.Processor?.prototype;
  if (!client || !processor) {
    throw new TypeError(
      `${caller}: the second argument must be a service's module from "thrift --gen js:node", ` +
        'which exports Client and Processor. A file whose name ends in _types.js is not one.',
    );
  }
  const names = propertyNames(processor)
    .filter((property) => property.startsWith(PROCESS))
    .map((property) => property.slice(PROCESS.length));
  const methods = new Map<string, GeneratedMethod>();
  for (const name of names) {
    const send = client[`send_${name}`];
    if (!send) throw new TypeError(`${caller}: the module's Client lacks send_${name}.`);
    let key = name;
    if (name === 'then') while (names.includes(key)) key += '_';
    const [recv, process] = [client[`recv_${name}`], processor[PROCESS + name]!];
    methods.set(name, { name, key, arity: send.length, send, recv, process });
  }
  return methods;
}
