import { useRef, useState } from 'preact/hooks';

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
  // Not `state.busy`, which a second event can read before the next render.
  const running = useRef(false);
  const clear = (): void => setState({ busy: running.current });
  function end(error?: Error): void {
    running.current = false;
    setState({ busy: false, error });
  }
  function run(work: () => Promise<unknown>): void {
    if (running.current) return;
    running.current = true;
    clear();
    Promise.resolve()
      .then(work)
      .then(() => end(), end);
  }
  return { ...state, run, clear };
}

export function onSubmit(handle: () => void): (event: Event) => void {
  return (event) => {
    event.preventDefault();
    handle();
  };
}

/**
 * A double click, or an Enter that is held, presses a button once. The second press could otherwise
 * land on whatever the first one brought up, such as a dialog's confirmation.
 */
export function ignoreRepeatedPresses(): void {
  const ignore = (event: Event): void => {
    event.preventDefault();
    event.stopPropagation();
  };
  const isOn = (event: Event, selector: string): boolean =>
    event.target instanceof Element && event.target.closest(selector) !== null;
  addEventListener(
    'click',
    (event) => event.detail > 1 && isOn(event, 'button:not(.repeats)') && ignore(event),
    true,
  );
  addEventListener(
    'keydown',
    (event) => event.repeat && event.key === 'Enter' && !isOn(event, 'textarea') && ignore(event),
    true,
  );
}
