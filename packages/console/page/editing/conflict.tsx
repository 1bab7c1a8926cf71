import type { VNode } from 'preact';
import { Notice } from '../parts/layout.js';
import type { FormKind, Texts } from './form-kinds.js';

interface Props<Value> {
  readonly kind: FormKind<Value>;
  /** As it was when the edit began, and as it is stored now. */
  readonly before: Value;
  readonly now: Value;
}

function labelled<Value>(kind: FormKind<Value>, value: Value): Texts {
  const texts = kind.read(value);
  const shown = kind.fields(value).filter(({ name }) => name in texts);
  return {
    ...Object.fromEntries(shown.map(({ name, label }) => [label, texts[name]])),
    ...kind.more?.(value),
  };
}

/** What somebody else changed while this user was editing. */
export function Conflict<Value>({ kind, before, now }: Props<Value>): VNode {
  const [old, current] = [labelled(kind, before), labelled(kind, now)];
  const changed = Object.keys(current).filter((label) => old[label] !== current[label]);
  return (
    <Notice tone="warn" title="Someone else changed this while you were editing.">
      Yours is not saved.
      {changed.length === 0 ? (
        ' Their change is to something that is not shown here, such as a key.'
      ) : (
        <table class="conflict">
          <thead>
            <tr>
              <th>Setting</th>
              <th>Was</th>
              <th>Is now</th>
            </tr>
          </thead>
          <tbody>
            {changed.map((label) => (
              <tr key={label}>
                <td>{label}</td>
                {[old, current].map((texts, index) => (
                  <td key={index}>
                    <pre>{texts[label] || 'not set'}</pre>
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Notice>
  );
}
