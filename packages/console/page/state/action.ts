import { useState } from 'preact/hooks';

export interface Action {
  readonly busy: boolean;
  readonly error?: Error;
  /** Does nothing while it is busy. The button can so stay enabled, and keep the focus. */
  readonly run: (work: () => Promise<unknown>) => void;
  readonly clear: () => void;
}

/** Something that the user starts, and that can fail. */
export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  const clear = (): void => setState({ busy: false });
  function run(work: () => Promise<unknown>): void {
    if (state.busy) return;
    setState({ busy: true });
    Promise.resolve()
      .then(work)
      .then(clear, (error: Error) => setState({ busy: false, error }));
  }
  return { ...state, run, clear };
}

export function onSubmit(handle: () => void): (event: Event) => void {
  return (event) => {
    event.preventDefault();
    handle();
  };
}
