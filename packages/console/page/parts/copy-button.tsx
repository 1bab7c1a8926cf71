import type { VNode } from 'preact';
import { useState } from 'preact/hooks';

/** `navigator.clipboard` is missing on plain HTTP, which is how a console is often reached. */
function copy(text: string): boolean {
  const fill = (event: ClipboardEvent): void => {
    event.clipboardData!.setData('text/plain', text);
    event.preventDefault();
  };
  document.addEventListener('copy', fill);
  const copied = document.execCommand('copy');
  document.removeEventListener('copy', fill);
  return copied;
}

export function CopyButton({ text, label }: { text: string; label: string }): VNode {
  const [copied, setCopied] = useState(false);
  return (
    <button
      class="small copy"
      aria-label={label}
      onClick={() => setCopied(copy(text))}
      onBlur={() => setCopied(false)}
    >
      {copied ? 'Copied' : 'Copy'}
    </button>
  );
}
