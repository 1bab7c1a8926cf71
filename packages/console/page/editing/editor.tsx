import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Stored, Versioned } from '../../src/api/types.js';
import { onSubmit, useAction } from '../state/action.js';
import { Ask } from '../parts/dialog.js';
import { Field } from '../parts/inputs.js';
import { Failure, Loaded, Notice } from '../parts/layout.js';
import { request, RequestError } from '../state/request.js';
import { useResource } from '../state/resource.js';
import { useScope } from '../state/route.js';
import { Conflict } from './conflict.js';
import type { FormKind, Texts } from './form-kinds.js';

interface Props<Value> {
  /** Of the document, in the API. */
  readonly path: string;
  readonly kind: FormKind<Value>;
  /** In a dialog: called after a save, and to cancel. */
  readonly onDone?: () => void;
}

interface Draft<Value> {
  /** What the user saw when they began to type. A save names its revision. */
  readonly base: Versioned<Value>;
  readonly edited: Texts;
  /** What was stored instead of `base` when the save was refused. */
  readonly rival?: Versioned<Value>;
}

function ResetButton(props: {
  path: string;
  warning: string;
  revision?: string;
  onDone: () => void;
}): VNode {
  const { path, warning, onDone } = props;
  // The revision at the click, so that what changes behind the dialog is not reset unseen.
  const [asked, setAsked] = useState<{ revision?: string }>();
  return (
    <>
      <button type="button" class="apart" onClick={() => setAsked({ revision: props.revision })}>
        Reset…
      </button>
      {asked && (
        <Ask
          title="Reset to the defaults?"
          verb="Reset"
          danger
          work={() => request('DELETE', path, asked).then(onDone)}
          onClose={() => setAsked(undefined)}
        >
          <p>{warning}</p>
        </Ask>
      )}
    </>
  );
}

function Form<Value>(
  props: Props<Value> & { polled: Versioned<Value>; reload: () => void },
): VNode {
  const { path, kind, onDone, polled, reload } = props;
  const { canEdit } = useScope();
  const action = useAction();
  const [draft, setDraft] = useState<Draft<Value>>();
  const [status, setStatus] = useState('');
  // Newer than `polled`, until the next answer replaces that.
  const [fresh, setFresh] = useState<{ over: unknown; stored: Versioned<Value> }>();
  const live = fresh?.over === polled ? fresh.stored : polled;
  const shown = draft?.rival ?? draft?.base ?? live;
  const texts = { ...kind.read(shown.value), ...draft?.edited };

  function settle(message: string, stored?: Versioned<Value>): void {
    if (stored) setFresh({ over: polled, stored });
    setDraft(undefined);
    setStatus(message);
    action.clear();
    reload();
  }

  async function save(): Promise<void> {
    if (!draft) return onDone ? onDone() : setStatus('Nothing has changed.');
    const body = { revision: shown.revision, change: kind.change(draft.edited, texts) };
    try {
      settle('Saved.', await request<Versioned<Value>>('PATCH', path, body));
      onDone?.();
    } catch (error) {
      if (!(error instanceof RequestError && error.status === 409)) throw error;
      const rival = await request<Stored<Value>>('GET', path);
      if ('invalid' in rival) throw error;
      setDraft((latest) => latest && { ...latest, rival });
    }
  }

  const fields = kind.fields(shown.value).filter((field) => field.shown?.(texts) ?? true);
  const formId = `form ${path}`.replace(/\W/g, '-');
  return (
    <div class="form">
      <form id={formId} class="fields" onSubmit={onSubmit(() => action.run(save))}>
        {fields.map(({ name, ...look }) => (
          <Field
            key={name}
            {...look}
            disabled={!canEdit}
            value={texts[name] ?? ''}
            onChange={(text) => {
              setDraft({ base: live, ...draft, edited: { ...draft?.edited, [name]: text } });
              setStatus('');
            }}
          />
        ))}
      </form>
      {draft?.rival && <Conflict kind={kind} before={draft.base.value} now={draft.rival.value} />}
      <Failure error={action.error} />
      {canEdit ? (
        <div class="buttons">
          <button form={formId} class="primary" aria-busy={action.busy}>
            {draft?.rival ? 'Save mine anyway' : 'Save'}
          </button>
          {onDone && <button onClick={onDone}>Cancel</button>}
          {draft && !onDone && (
            <button onClick={() => settle('', draft.rival)}>Discard my edit</button>
          )}
          <span role="status" class="muted">
            {status}
          </span>
          {kind.reset && (
            <ResetButton
              path={path}
              warning={kind.reset}
              revision={shown.revision}
              onDone={() => settle('Reset.')}
            />
          )}
        </div>
      ) : (
        <p class="muted">You are a viewer. An operator can change this.</p>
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
                <ResetButton path={path} warning={kind.reset} onDone={resource.reload} />
              </div>
            )}
          </div>
        ) : (
          <Form {...props} polled={stored} reload={resource.reload} />
        )
      }
    </Loaded>
  );
}
