// The bytes that Apache's Python library gives for a call. Its version 0.17 has no uuid.
import { fileURLToPath } from 'node:url';
import { PYTHON, run } from '../../../test/kit/index.js';
import { hex } from './messages.js';

function kindOf(type, types) {
  if (typeof type === 'string') return type;
  if (!type.ref) return Object.keys(type)[0];
  return types[type.ref].kind === 'enum' ? 'i32' : 'struct';
}

function structNode(fields, values, types) {
  const value = fields.flatMap(({ id, type }, index) =>
    values[index] === undefined ? [] : [[id, node(type, values[index], types)]],
  );
  return { kind: 'struct', value };
}

/** A value with its type, in a form that JSON keeps exact. */
function node(type, value, types) {
  const kind = kindOf(type, types);
  if (kind === 'struct') {
    const { fields } = types[type.ref];
    return structNode(
      fields,
      fields.map(({ name }) => value[name]),
      types,
    );
  }
  if (kind === 'list' || kind === 'set' || kind === 'map') {
    const parts = type.map ?? [type[kind]];
    const entries = [...value].map((entry) =>
      (type.map ? entry : [entry]).map((part, index) => node(parts[index], part, types)),
    );
    return { kind, of: parts.map((part) => kindOf(part, types)), value: entries };
  }
  if (kind === 'double') {
    const bits = Buffer.alloc(8);
    bits.writeDoubleBE(value);
    return { kind, value: bits.toString('hex') };
  }
  if (kind === 'binary') return { kind, value: value.toString('hex') };
  return { kind, value: kind === 'i64' ? String(value) : value };
}

/** For each `{ service, call, dialects }`, its message in each dialect. One process writes all. */
export async function pythonWrites(cases) {
  const lines = cases.map(({ service: { schema }, call, dialects }) =>
    JSON.stringify({
      seqId: call.seqId,
      args: structNode(schema.methods[0].args, call.args, schema.types),
      dialects: dialects.map((each) => ({ ...each, entries: Object.entries(each.entries ?? {}) })),
    }),
  );
  const script = fileURLToPath(new URL('oracle.py', import.meta.url));
  const options = { input: lines.join('\n'), env: { PYTHONUTF8: '1' }, check: true };
  const messages = (await run(PYTHON, ['-B', script], options)).stdout.split('\n').map(hex);
  let next = 0;
  return cases.map(({ dialects }) => dialects.map(() => messages[next++]));
}
