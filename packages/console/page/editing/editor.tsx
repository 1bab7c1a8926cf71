import type { VNode } from 'preact';
import { useEffect, useId, useRef, useState } from 'preact/hooks';
import type { Revision, Stored } from '../../src/api/types.js';
import { Field } from '../parts/inputs.js';
import { Failure, Loaded, Notice } from '../parts/layout.js';
import { onSubmit, useAction } from '../state/action.js';
import { useDraft } from '../state/drafts.js';
import { useResource } from '../state/resource.js';
import { useScope } from '../state/route.js';
import { Changes } from './changes.js';
import { saveDraft, type Draft } from './draft.js';
import type { FormField, FormKind } from './form-kinds.js';
import { ResetButton } from './reset-button.js';

interface Props<Value> {
  /** Of the document, in the API. */
  readonly path: string;
  readonly kind: FormKind<Value>;
  /** On a page: names its draft in the menu. */
  readonly title?: string;
  /** In a dialog, whose draft ends with it: called after a save, and to cancel. */
  readonly onDone?: () => void;
}

function cautionOf({ caution }: FormField, text = ''): string | false {
  try {
    return text.trim() !== '' && (caution?.(text.trim()) ?? false);
  } catch {
    // Half-typed text is no fault yet. A save says what is wrong with it.
    return false;
  }
}

function Form<Value>(props: Props<Value> & { polled: Revision<Value>; reload: () => void }): VNode {
  const { path, kind, title, onDone, polled, reload } = props;
  const { canEdit } = useScope();
  const action = useAction();
  const formId = useId();
  const saveButton = useRef<HTMLButtonElement>(null);
  // A dialog's draft must not turn up in the next dialog, which may be about another instance.
  const [dialogName] = useState(() => `dialog ${Math.random()}`);
  const [draft, update] = useDraft<Draft<Value>>(onDone ? dialogName : path, title);
  useEffect(() => onDone && (() => update(() => undefined)), []);
  const [status, setStatus] = useState(draft ? 'Your unsaved edit was kept.' : '');
  // Newer than `polled`, until the next answer replaces that.
  const [fresh, setFresh] = useState<{ over: unknown; stored: Revision<Value> }>();
  const latestPolled = useRef(polled);
  latestPolled.current = polled;
  const live = fresh?.over === polled ? fresh.stored : polled;
  const shown = draft?.rival ?? draft?.base ?? live;
  const texts = { ...kind.read(shown.value), ...draft?.edited };

  function settle(message: string, stored: Revision<Value> | undefined): void {
    if (stored) setFresh({ over: latestPolled.current, stored });
    setStatus(message);
    reload();
  }

  function discard(message: string, stored: Revision<Value> | undefined): void {
    update(() => undefined);
    action.clear();
    settle(message, stored);
    saveButton.current?.focus();
  }

  async function save(toSave: Draft<Value>): Promise<void> {
    setStatus('');
    const saved = await saveDraft({ path, kind, update }, toSave);
    if (!saved) return;
    settle(
      saved.typedOn ? 'What you typed during the save is not stored yet.' : 'Saved.',
      saved.stored,
    );
    if (!saved.typedOn) onDone?.();
  }

  function submit(): void {
    if (!draft) return onDone ? onDone() : setStatus('Nothing has changed.');
    // Only the button in the notice overwrites, so no second Enter can.
    if (draft.rival) return setStatus('Not saved. Choose below what to do with your edit.');
    action.run(() => save(draft));
  }

  function overwrite(): void {
    const { rival, edited, unanswered } = draft!;
    const rebased = { base: rival!, edited, unanswered };
    saveButton.current?.focus();
    update(() => rebased);
    action.run(() => save(rebased));
  }

  function type(name: string, text: string): void {
    setStatus('');
    update((latest = { base: live, edited: {} }) => {
      const { base, rival = base, unanswered = [] } = latest;
      const edited = { ...latest.edited, [name]: text };
      // A field that is typed back is no edit, unless a save may have stored another text in it.
      const isUndone = text === (kind.read(rival.value)[name] ?? '');
      if (isUndone && !unanswered.some((sent) => name in sent)) delete edited[name];
      return Object.keys(edited).length > 0 ? { ...latest, edited } : undefined;
    });
  }

  const fields = kind.fields(shown.value).filter((field) => field.shown?.(texts) ?? true);
  return (
    <div class="form">
      <form id={formId} class="fields" onSubmit={onSubmit(submit)}>
        {fields.map(({ name, ...look }) => (
          <Field
            key={name}
            {...look}
            disabled={!canEdit}
            value={texts[name] ?? ''}
            onChange={(text) => type(name, text)}
          />
        ))}
      </form>
      {fields
        .flatMap((field) => cautionOf(field, texts[field.name]) || [])
        .map((caution) => (
          <Notice key={caution} tone="warn" title={caution} />
        ))}
      {canEdit ? (
        <div class="buttons">
          <button ref={saveButton} form={formId} class="primary" aria-busy={action.busy}>
            Save
          </button>
          {onDone && <button onClick={onDone}>Cancel</button>}
          {draft && !onDone && (
            <button onClick={() => discard('', draft.rival)}>Discard my edit</button>
          )}
          <span role="status" class="muted">
            {status}
          </span>
          {kind.reset && (
            <ResetButton
              path={path}
              kind={kind}
              seen={shown}
              onDone={(stored) => discard('Reset.', stored)}
            />
          )}
        </div>
      ) : (
        <p class="muted">You are a viewer. An operator can change this.</p>
      )}
      <Failure error={action.error} />
      {draft?.rival && (
        <Notice tone="warn" title="Someone else changed this while you were editing.">
          Yours is not saved. Saving it replaces theirs in each field that you edited.
          <Changes kind={kind} before={draft.base} now={draft.rival} />
          <button class="danger" disabled={!canEdit} onClick={overwrite}>
            Save mine anyway
          </button>
        </Notice>
      )}
    </div>
  );
}

/** Follows a document until the user types. A save over a later revision is shown as a conflict. */
export function Editor<Value>(props: Props<Value>): VNode {
  const { path, kind } = props;
  const { canEdit } = useScope();
  const resource = useResource<Stored<Value>>(path);
  return (
    <Loaded from={resource}>
      {(stored) =>
        'invalid' in stored ? (
          <div class="form">
            <Notice tone="bad" title="What is stored is not valid.">
              {stored.invalid}
            </Notice>
            {canEdit && kind.reset && (
              <div class="buttons">
                <ResetButton path={path} kind={kind} seen={stored} onDone={resource.reload} />
              </div>
            )}
          </div>
        ) : (
          <Form key={path} {...props} polled={stored} reload={resource.reload} />
        )
      }
    </Loaded>
  );
}
