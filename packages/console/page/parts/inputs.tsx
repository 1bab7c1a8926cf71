import type { ComponentChildren, Ref, VNode } from 'preact';
import { useId, useLayoutEffect } from 'preact/hooks';

export type Choices = readonly (readonly [value: string, label: string])[];

interface Valued {
  readonly label: string;
  readonly value: string;
  readonly onChange: (value: string) => void;
}

export interface FieldLook {
  readonly hint?: ComponentChildren;
  readonly placeholder?: string;
  /** With `choices` it is a list, with `rows` a text area, and otherwise one line. */
  readonly choices?: Choices;
  readonly rows?: number;
  readonly type?: 'password';
  readonly autocomplete?: string;
  readonly required?: boolean;
  readonly disabled?: boolean;
  readonly autofocus?: boolean;
}

const options = (choices: Choices): VNode[] =>
  choices.map(([value, label]) => (
    <option key={value} value={value}>
      {label}
    </option>
  ));

export function Field(props: Valued & FieldLook): VNode {
  const { label, hint, choices, rows, type, onChange, placeholder } = props;
  const { value, required, disabled } = props;
  const id = useId();
  // Not by the attribute, which does nothing for a field that arrives after its dialog has opened.
  useLayoutEffect(() => {
    if (props.autofocus) document.getElementById(id)!.focus();
  }, []);
  const shared = {
    autocomplete: props.autocomplete ?? (type ? 'new-password' : 'off'),
    ...{ value, required, disabled },
    id,
    'aria-describedby': hint ? `${id}-hint` : undefined,
    onInput: (event: Event) => onChange((event.currentTarget as HTMLInputElement).value),
  };
  const typed = { ...shared, placeholder, spellcheck: false };
  return (
    <div class={rows ? 'field wide' : 'field'}>
      <label for={id}>{label}</label>
      {choices && <select {...shared}>{options(choices)}</select>}
      {rows && <textarea {...typed} rows={rows} />}
      {!choices && !rows && (type ? <input {...typed} type="password" /> : <input {...typed} />)}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function Search(props: Valued & { readonly input?: Ref<HTMLInputElement> }): VNode {
  const { label, value, onChange, input } = props;
  return (
    <input
      ref={input}
      type="search"
      aria-label={label}
      placeholder={label}
      value={value}
      maxLength={256}
      spellcheck={false}
      onInput={({ currentTarget }) => onChange(currentTarget.value)}
    />
  );
}

export function Picker({ label, value, onChange, choices }: Valued & { choices: Choices }): VNode {
  return (
    <select
      aria-label={label}
      value={value}
      onInput={({ currentTarget }) => onChange(currentTarget.value)}
    >
      {options(choices)}
    </select>
  );
}

/** Whether each word of `search` is in one of the texts. */
export function matches(search: string, ...texts: (string | undefined)[]): boolean {
  const all = texts.join('\n').toLowerCase();
  const words = search.toLowerCase().split(/\s+/);
  return words.every((word) => all.includes(word));
}
