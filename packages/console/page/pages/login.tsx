import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Session } from '../../src/api/types.js';
import { onSubmit, useAction } from '../state/action.js';
import { Field } from '../parts/inputs.js';
import { Failure, Notice } from '../parts/layout.js';
import { request } from '../state/request.js';

interface Props {
  readonly session: Session | undefined;
  readonly problem: string | undefined;
  readonly onLogin: () => void;
}

export function LoginPage({ session, problem, onLogin }: Props): VNode {
  const [name, setName] = useState('');
  const [password, setPassword] = useState('');
  const action = useAction();
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    document.title = 'Log in · Thriftkeeper';
    if (document.activeElement === document.body) form.current?.querySelector('input')?.focus();
  }, []);
  const logIn = (): Promise<void> => request('POST', 'session', { name, password }).then(onLogin);
  return (
    <main class="login">
      <form ref={form} class="card form" onSubmit={onSubmit(() => action.run(logIn))}>
        <h1 class="brand">
          <img src="icon.svg" alt="" /> Thriftkeeper
        </h1>
        {problem && <Notice tone="bad" title={problem} />}
        {session?.connected === false && (
          <Notice tone="bad" title="ZooKeeper is unreachable.">
            It holds the users, so nobody can log in until it is back.
          </Notice>
        )}
        {session?.hasUsers === false && (
          <Notice tone="plain" title="There are no users yet.">
            Make the first admin in a terminal, on the same registry:
            <pre>thriftkeeper user add NAME --role admin</pre>
          </Notice>
        )}
        <Field label="Name" autocomplete="username" required value={name} onChange={setName} />
        <Field
          label="Password"
          type="password"
          autocomplete="current-password"
          required
          value={password}
          onChange={setPassword}
        />
        <Failure error={action.error} />
        <button class="primary" aria-busy={action.busy}>
          Log in
        </button>
      </form>
    </main>
  );
}
