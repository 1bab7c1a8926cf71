import { render, type VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Session } from '../src/api/types.js';
import { LoginPage } from './pages/login.js';
import { ignoreRepeatedPresses } from './state/action.js';
import { warnBeforeLeaving } from './state/drafts.js';
import { useResource } from './state/resource.js';
import { Shell } from './shell.js';
import { applyStoredTheme } from './state/theme.js';
import { onLoggedOut } from './state/request.js';

function App(): VNode | null {
  const { data, error, reload } = useResource<Session>('session');
  useEffect(() => onLoggedOut(reload), [reload]);
  if (data?.login) {
    return <Shell session={data} login={data.login} lost={!!error} reload={reload} />;
  }
  if (!data && !error) return null;
  return <LoginPage session={data} problem={error?.message} onLogin={reload} />;
}

applyStoredTheme();
ignoreRepeatedPresses();
warnBeforeLeaving();
render(<App />, document.getElementById('root')!);
