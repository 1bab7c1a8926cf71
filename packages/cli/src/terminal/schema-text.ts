import {
  constantValue,
  type FieldSchema,
  type MethodSchema,
  type ServiceSchema,
  type TypeRef,
  type TypeSchema,
} from '#interface';
import { toJson } from '#wire';
import { typeText } from '#codegen';

/** A schema cut down to one method and the types that it reaches. */
export function onlyMethod(schema: ServiceSchema, method: MethodSchema): ServiceSchema {
  const types = new Map<string, TypeSchema>();
  const { args, returns, throws = [] } = method;
  const pending: TypeRef[] = [...args, ...throws].map(({ type }) => type).concat(returns ?? []);
  for (const type of pending) {
    if (typeof type === 'string') continue;
    if ('map' in type) pending.push(...type.map);
    else if (!('ref' in type)) pending.push('list' in type ? type.list : type.set);
    else if (!types.has(type.ref)) {
      const named = schema.types[type.ref]!;
      types.set(type.ref, named);
      if (named.kind !== 'enum') pending.push(...named.fields.map((field) => field.type));
    }
  }
  return { ...schema, methods: [method], types: Object.fromEntries(types) };
}

function documented({ doc }: { doc?: string }, lines: readonly string[]): string[] {
  const docLines = typeof doc === 'string' ? doc.split('\n') : [];
  if (docLines.length <= 1) return [...docLines.map((line) => `/** ${line} */`), ...lines];
  return ['/**', ...docLines.map((line) => ` * ${line}`.trimEnd()), ' */', ...lines];
}

function block(owner: { doc?: string }, head: string, body: readonly string[]): string {
  return documented(owner, [`${head} {`, ...body.map((line) => `  ${line}`), '}']).join('\n');
}

/** A service and its types, in the manner of IDL. Defaults are in the JSON form that `call` takes. */
export function schemaText(schema: ServiceSchema): string {
  const field = ({ id, presence, type, name, default: initial }: FieldSchema): string => {
    const head = [`${id}:`, presence, typeText(type), name].filter(Boolean).join(' ');
    if (initial === undefined) return head;
    const value = constantValue(initial, type, { types: schema.types, exceptions: {} });
    return `${head} = ${JSON.stringify(toJson(schema, type, value))}`;
  };
  const method = (each: MethodSchema): string[] => {
    const { name, args, returns, throws = [], oneway, idempotent } = each;
    const parts = [
      oneway && 'oneway',
      returns === undefined ? 'void' : typeText(returns),
      `${name}(${args.map(field).join(', ')})`,
      throws.length > 0 && `throws (${throws.map(field).join(', ')})`,
      idempotent && '(idempotent)',
    ];
    return documented(each, [parts.filter(Boolean).join(' ')]);
  };
  const types = Object.values(schema.types).map((type) =>
    block(
      type,
      `${type.kind} ${type.name}`,
      type.kind === 'enum'
        ? type.members.flatMap((member) => documented(member, [`${member.name} = ${member.value}`]))
        : type.fields.flatMap((each) => documented(each, [field(each)])),
    ),
  );
  const service = block(schema, `service ${schema.name}`, schema.methods.flatMap(method));
  return [service, ...types].join('\n\n');
}
