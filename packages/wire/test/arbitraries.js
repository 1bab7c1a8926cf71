// Random services, and random values of their types in the form that decoding gives.
import fc from 'fast-check';
import { EVERY_PROTOCOL, TRANSPORTS } from './messages.js';

const signed = (bits) => fc.integer({ min: -(2 ** (bits - 1)), max: 2 ** (bits - 1) - 1 });
const text = (unit, maxLength) => fc.string({ unit, maxLength, size: 'max' });

/** Values around each power of two, where a varint gains a byte. */
const nearPower = fc
  .tuple(fc.nat(62), fc.integer({ min: -1, max: 1 }), fc.constantFrom(1n, -1n))
  .map(([bits, step, sign]) => sign * (2n ** BigInt(bits) + BigInt(step)));

const SCALARS = {
  bool: fc.boolean(),
  i8: signed(8),
  i16: signed(16),
  i32: signed(32),
  i64: fc.oneof(fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }), nearPower),
  double: fc.double({ noNaN: true }),
  string: fc.oneof(text('binary-ascii', 140), text('binary', 20)),
  binary: fc.uint8Array({ maxLength: 140, size: 'max' }).map((bytes) => Buffer.from(bytes)),
  uuid: fc
    .uint8Array({ minLength: 16, maxLength: 16 })
    .map((bytes) => Buffer.from(bytes).toString('hex'))
    .map((digits) => digits.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')),
};

const STRUCTS = ['T0', 'T1', 'T2'];
const MAX_LEVELS = 4;

function schemas(baseTypes) {
  const leaf = fc.oneof(
    { weight: 2, arbitrary: fc.constantFrom(...baseTypes) },
    { weight: 1, arbitrary: fc.constantFrom('E', ...STRUCTS).map((ref) => ({ ref })) },
  );
  const around = (inner) =>
    fc.oneof(
      { weight: 3, arbitrary: leaf },
      inner.map((list) => ({ list })),
      inner.map((set) => ({ set })),
      fc.tuple(inner, inner).map((map) => ({ map })),
    );
  const id = fc.oneof(fc.integer({ min: 1, max: 20 }), signed(16));
  const presence = fc.constantFrom(undefined, 'optional', 'required');
  const fields = fc
    .uniqueArray(fc.record({ id, type: around(around(leaf)), presence }), {
      minLength: 1,
      maxLength: 5,
      selector: (field) => field.id,
    })
    .map((list) => list.map((field, index) => ({ ...field, name: `f${index}` })));
  // A struct is never required and a union has a scalar, so that every type has a finite value.
  const finite = (list) =>
    list.map((field) => (field.type.ref ? { ...field, presence: 'optional' } : field));
  const struct = fields.map((list) => ({ kind: 'struct', name: 'S', fields: finite(list) }));
  const union = fields.map(([first, ...rest]) => ({
    kind: 'union',
    name: 'U',
    fields: [{ ...first, type: 'bool' }, ...rest],
  }));
  return fc.tuple(struct, struct, union, fields).map(([T0, T1, T2, args]) => ({
    format: 1,
    name: 'Random',
    types: { T0, T1, T2, E: { kind: 'enum', name: 'E', members: [{ name: 'A', value: 1 }] } },
    methods: [{ name: 'f', args }],
  }));
}

function values(type, types, level) {
  if (typeof type === 'string') return SCALARS[type];
  const last = level >= MAX_LEVELS;
  const inner = (innerType) => values(innerType, types, level + 1);
  // The compact protocol spells a size from 15 on in another way.
  const many = (...parts) => {
    if (last) return fc.constant([]);
    const maxLength = parts.every((part) => typeof part === 'string') ? 18 : 2;
    return fc.array(fc.tuple(...parts.map(inner)), { maxLength, size: 'max' });
  };
  if (type.list) return many(type.list).map((items) => items.map(([item]) => item));
  if (type.set) return many(type.set).map((items) => new Set(items.map(([item]) => item)));
  if (type.map) return many(...type.map).map((pairs) => new Map(pairs));
  const { kind, fields } = types[type.ref];
  if (kind === 'enum') return SCALARS.i32;
  if (kind === 'union') {
    const members = last ? fields.slice(0, 1) : fields;
    return fc.oneof(...members.map(({ name, type }) => inner(type).map((v) => ({ [name]: v }))));
  }
  const required = fields.filter(({ presence }) => presence === 'required');
  return fc.record(
    Object.fromEntries((last ? required : fields).map(({ name, type }) => [name, inner(type)])),
    { requiredKeys: required.map(({ name }) => name), noNullPrototype: true },
  );
}

/** `{ service, calls }`: a service with one method, and one to three `{ seqId, args }` for it. */
export function conversations({ uuid = true } = {}) {
  const baseTypes = Object.keys(SCALARS).filter((type) => uuid || type !== 'uuid');
  return schemas(baseTypes).chain((schema) => {
    const args = schema.methods[0].args.map(({ type, presence }) => {
      const value = values(type, schema.types, 1);
      return presence === 'required' ? value : fc.option(value, { nil: undefined });
    });
    const service = { name: schema.name, schema, exceptions: {} };
    const call = fc.record(
      { seqId: signed(32), args: fc.tuple(...args) },
      { noNullPrototype: true },
    );
    return fc.array(call, { minLength: 1, maxLength: 3 }).map((calls) => ({ service, calls }));
  });
}

const entries = fc.dictionary(text('grapheme-ascii', 8), text('binary', 60), {
  maxKeys: 3,
  noNullPrototype: true,
});

/** Each dialect that one port takes, with random THeader entries. */
export const everyDialect = entries.map((entries) =>
  TRANSPORTS.flatMap((transport) => [
    ...EVERY_PROTOCOL.map((protocol) => ({ transport, protocol, strict: true, entries })),
    { transport, protocol: 'binary', strict: false, entries },
  ]).concat({ transport: 'header', protocol: 'compact', compression: 'zlib', entries }),
);

export const chunkSizes = fc.array(
  fc.oneof(fc.integer({ min: 1, max: 8 }), fc.integer({ min: 1, max: 600 })),
  { minLength: 1 },
);
