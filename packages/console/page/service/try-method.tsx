import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { CallOutcome, FieldSchema, MethodSchema, ServiceSchema } from '../../src/api/types.js';
import { onSubmit, useAction } from '../state/action.js';
import { duration } from '../parts/format.js';
import { Ask } from '../parts/dialog.js';
import { Field, type FieldLook } from '../parts/inputs.js';
import { Badge, Card, Failure } from '../parts/layout.js';
import { useDraft } from '../state/drafts.js';
import { isUnanswered, request } from '../state/request.js';
import { useScope } from '../state/route.js';
import { defaultText, exampleOf, namedType, typeText } from './schema-text.js';

export interface Target {
  readonly group: string;
  readonly service: string;
  readonly address: string;
  readonly secretKey?: string;
}

interface Props {
  readonly target: Target;
  readonly schema: ServiceSchema;
  readonly method: MethodSchema;
}

const EXECUTED = {
  no: 'The method did not run.',
  maybe: 'The method may have run.',
  yes: 'The method ran.',
};

/** The same call, asked for again this soon, is a slip of the finger. */
const REPEAT_MS = 700;

const isJson = (schema: ServiceSchema, { type }: FieldSchema): boolean =>
  typeof type === 'object' && namedType(schema, type)?.kind !== 'enum';

const mayBeLeftOut = (field: FieldSchema): boolean =>
  field.presence === 'optional' || field.default !== undefined;

function firstText(schema: ServiceSchema, field: FieldSchema): string {
  if (mayBeLeftOut(field)) return '';
  const example = exampleOf(schema, field.type);
  return typeof example === 'string' ? example : JSON.stringify(example, null, 2);
}

function lookOf(schema: ServiceSchema, field: FieldSchema): FieldLook {
  const named = namedType(schema, field.type);
  const form = isJson(schema, field) ? ', as JSON' : field.type === 'binary' ? ', as base64' : '';
  const hint = `${typeText(schema, field.type)}${form}${field.doc ? `. ${field.doc}` : ''}`;
  const absent = mayBeLeftOut(field) ? (defaultText(schema, field) ?? 'Not sent') : undefined;
  const names = named?.kind === 'enum' ? named.members.map(({ name }) => name) : undefined;
  const choices = (field.type === 'bool' ? ['false', 'true'] : names)?.map(
    (name) => [name, name] as const,
  );
  if (choices)
    return {
      hint,
      choices: absent
        ? [['', field.default === undefined ? absent : `Default: ${absent}`], ...choices]
        : choices,
    };
  const rows = Math.min(14, Math.max(3, firstText(schema, field).split('\n').length));
  return { hint, placeholder: absent, rows: isJson(schema, field) ? rows : undefined };
}

function isLeftOut(field: FieldSchema, text: string): boolean {
  const canBeEmpty = field.type === 'string' || field.type === 'binary';
  return (
    (field.type === 'string' ? text : text.trim()) === '' && (mayBeLeftOut(field) || !canBeEmpty)
  );
}

/** Put together as text, since parsing would round a large i64. */
function argumentsText(
  schema: ServiceSchema,
  { args }: MethodSchema,
  texts: readonly string[],
): string {
  const members = args.flatMap((field, index) => {
    const text = field.type === 'string' ? texts[index]! : texts[index]!.trim();
    if (isLeftOut(field, text)) return [];
    const name = JSON.stringify(field.name);
    if (!isJson(schema, field)) return `${name}:${JSON.stringify(text)}`;
    try {
      JSON.parse(text);
    } catch (cause) {
      throw new Error(`${field.name} is not JSON: ${(cause as Error).message}`, { cause });
    }
    return `${name}:${text}`;
  });
  return `{${members.join(',')}}`;
}

function Outcome({ outcome, method }: { outcome: CallOutcome; method: MethodSchema }): VNode {
  const json = (value: unknown): string => JSON.stringify(value, null, 2);
  const [tone, label, text] =
    'failure' in outcome
      ? (['bad', outcome.failure.code, outcome.failure.message] as const)
      : 'exception' in outcome
        ? (['warn', `Threw ${outcome.exception}`, json(outcome.fields)] as const)
        : ([
            'good',
            method.oneway ? 'Sent' : 'Returned',
            method.returns && json(outcome.result),
          ] as const);
  return (
    <>
      <p>
        <Badge tone={tone}>{label}</Badge>{' '}
        <span class="muted">
          after {duration(outcome.durationMs)}.{' '}
          {'failure' in outcome && EXECUTED[outcome.failure.executed]}
        </span>
      </p>
      {text && <pre tabIndex={0}>{text}</pre>}
    </>
  );
}

export function TryMethod({ target, schema, method }: Props): VNode {
  const { canEdit } = useScope();
  const draftName = JSON.stringify(['call', target.group, target.service, method.name]);
  const [typed = {}, setTyped] = useDraft<Record<string, string>>(draftName);
  const texts = method.args.map((field) =>
    Object.hasOwn(typed, field.name) ? typed[field.name]! : firstText(schema, field),
  );
  const blank = method.args
    .filter((field, index) => !mayBeLeftOut(field) && isLeftOut(field, texts[index]!))
    .map(({ name }) => name);
  const [answer, setAnswer] = useState<{ address: string; outcome?: CallOutcome }>();
  const isOfTarget = answer?.address === target.address;
  const [asking, setAsking] = useState(false);
  const last = useRef({ call: '', at: 0 });
  const action = useAction();

  async function call(): Promise<void> {
    setAnswer({ address: target.address });
    const body = {
      ...target,
      method: method.name,
      arguments: argumentsText(schema, method, texts),
    };
    const outcome = await request<CallOutcome>('POST', 'call', body).catch((error: Error) => {
      throw isUnanswered(error) ? new Error(`${error.message} ${EXECUTED.maybe}`) : error;
    });
    setAnswer({ address: target.address, outcome });
  }
  const start = (): void => action.run(call);

  function submit(): void {
    const before = last.current;
    last.current = { call: JSON.stringify([target.address, texts]), at: performance.now() };
    if (blank.length > 0) setAsking(true);
    else if (last.current.call !== before.call || last.current.at - before.at >= REPEAT_MS) start();
  }

  return (
    <Card title="Try it" note={`A real call to ${target.address}.`}>
      <form class="form" onSubmit={onSubmit(submit)}>
        {method.args.length > 0 && (
          <div class="fields">
            {method.args.map((field, index) => (
              <Field
                key={field.id}
                label={field.name}
                {...lookOf(schema, field)}
                disabled={!canEdit}
                value={texts[index]!}
                onChange={(text) => setTyped((latest) => ({ ...latest, [field.name]: text }))}
              />
            ))}
          </div>
        )}
        <div class="buttons">
          <button class="primary" disabled={!canEdit} aria-busy={action.busy}>
            Call {method.name}
          </button>
          {!canEdit && <span class="muted">You are a viewer. An operator can make calls.</span>}
        </div>
        {isOfTarget && <Failure error={action.error} />}
        <div class="outcome" role="status" aria-label="Outcome">
          {isOfTarget && answer.outcome && <Outcome outcome={answer.outcome} method={method} />}
        </div>
      </form>
      {asking && (
        <Ask
          title={`Call ${method.name} without ${blank.join(', ')}?`}
          verb="Call anyway"
          danger
          work={() => Promise.resolve(start())}
          onClose={() => setAsking(false)}
        >
          <p>
            The IDL neither marks {blank.length > 1 ? 'them' : 'it'} optional nor gives a default.
            The method would run with <code>undefined</code>.
          </p>
        </Ask>
      )}
    </Card>
  );
}
