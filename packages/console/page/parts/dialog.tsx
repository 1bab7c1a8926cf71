import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { onSubmit, useAction } from '../state/action.js';
import { Failure } from './layout.js';

interface Props {
  readonly title: string;
  readonly onClose: () => void;
  readonly children: ComponentChildren;
}

/** A modal dialog. The browser keeps the focus in it, closes it on Escape, and gives the focus back. */
export function Dialog({ title, onClose, children }: Props): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current!;
    element.showModal();
    return () => element.close();
  }, []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <h2>{title}</h2>
      {children}
    </dialog>
  );
}

interface AskProps extends Props {
  readonly verb: string;
  readonly danger?: boolean;
  readonly work: () => Promise<unknown>;
}

/** A dialog that does one thing, and stays open to say why if that fails. */
export function Ask({ verb, danger, work, children, ...dialog }: AskProps): VNode {
  const action = useAction();
  return (
    <Dialog {...dialog}>
      <form class="form" onSubmit={onSubmit(() => action.run(() => work().then(dialog.onClose)))}>
        {children}
        <Failure error={action.error} />
        <div class="buttons end">
          <button type="button" onClick={dialog.onClose}>
            Cancel
          </button>
          <button class={danger ? 'danger' : 'primary'} aria-busy={action.busy}>
            {verb}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
