import { diffLines } from 'diff';
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Revision } from '../../src/api/types.js';
import { labelled, type FormKind } from './form-kinds.js';

/** Past this many changed lines, a text is shown as replaced whole. Finding more takes seconds. */
const MAX_CHANGED_LINES = 500;

interface Props<Value> {
  readonly kind: FormKind<Value>;
  readonly before: Revision<Value>;
  readonly now: Revision<Value>;
}

function changesOf<Value>({
  kind,
  before,
  now,
}: Props<Value>): [label: string, was: string, is: string][] {
  const [old, current] = [labelled(kind, before.value), labelled(kind, now.value)];
  const changes = Object.keys({ ...old, ...current })
    .map((label): [string, string, string] => [label, old[label] ?? '', current[label] ?? ''])
    .filter(([, was, is]) => was !== is);
  if (
    before.keyStamp &&
    now.keyStamp &&
    before.keyStamp !== now.keyStamp &&
    old.Keys === current.Keys
  ) {
    const sameRun = before.keyStamp.split('.')[0] === now.keyStamp.split('.')[0];
    changes.push([
      'Secret key',
      'The earlier key',
      sameRun ? 'Another key' : 'Perhaps another key',
    ]);
  }
  return changes;
}

/** The lines that went, and those that came. */
function ChangedLines({ was, is }: { was: string; is: string }): VNode {
  const parts = useMemo(() => {
    const ended = (text: string): string => text.replace(/(?<=[^\n])$/, '\n');
    const whole = [
      { removed: true, added: false, value: was },
      { removed: false, added: true, value: is },
    ];
    const options = { maxEditLength: MAX_CHANGED_LINES, stripTrailingCr: true };
    return diffLines(ended(was), ended(is), options) ?? whole;
  }, [was, is]);
  const marked = (sign: string, lines: string): string =>
    lines.replace(/\n$/, '').replace(/^/gm, `${sign} `);
  return (
    <pre class="diff" tabIndex={0}>
      {parts.map(({ added, removed, value }, index) => {
        if (added)
          return (
            <ins key={index} class="good">
              {marked('+', value)}
            </ins>
          );
        if (removed)
          return (
            <del key={index} class="bad">
              {marked('−', value)}
            </del>
          );
        return <span key={index}>⋯</span>;
      })}
    </pre>
  );
}

/** What changed between two revisions of a document. */
export function Changes<Value>(props: Props<Value>): VNode {
  const changes = changesOf(props);
  if (changes.length === 0) return <p>It was saved again with the same settings.</p>;
  const texts = props.kind
    .fields(props.now.value)
    .flatMap(({ label, rows }) => (rows ? label : []));
  return (
    <table class="conflict">
      <thead>
        <tr>
          <th>Setting</th>
          <th>Was</th>
          <th>Is now</th>
        </tr>
      </thead>
      <tbody>
        {changes.map(([label, was, is]) => (
          <tr key={label}>
            <td>{label}</td>
            {texts.includes(label) ? (
              <td colSpan={2}>
                <ChangedLines was={was} is={is} />
              </td>
            ) : (
              [was, is].map((text, index) => (
                <td key={index}>
                  <pre>{text || 'not set'}</pre>
                </td>
              ))
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
