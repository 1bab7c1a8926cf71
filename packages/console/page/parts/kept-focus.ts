import type { RefObject } from 'preact';
import { useEffect } from 'preact/hooks';

/** Gives `box` the focus when the element in it that had the focus is removed. */
export function useKeptFocus(box: RefObject<HTMLElement | null>): void {
  useEffect(() => {
    const element = box.current!;
    let focused: Node = element;
    const note = ({ target }: Event): void => void (focused = target as Node);
    const observer = new MutationObserver(() => {
      if (!focused.isConnected && document.activeElement === document.body)
        element.focus({ preventScroll: true });
    });
    element.addEventListener('focusin', note);
    observer.observe(element, { childList: true, subtree: true });
    return () => {
      element.removeEventListener('focusin', note);
      observer.disconnect();
    };
  }, []);
}
