/** A name that nothing has registered is most likely a slip, but one may prepare for what is to come. */
import type { VNode } from 'preact';
import type { Overview, ServiceDetail } from '../../src/api/types.js';
import { useScope } from '../state/route.js';
import { Notice } from './layout.js';

export function UnknownService({ summary }: { summary: ServiceDetail }): VNode | null {
  const { page, group, link, query } = useScope();
  const { name, known, nearest } = summary;
  if (known) return null;
  return (
    <Notice tone="warn" title={`There is no service "${name}" in the group "${group}".`}>
      {nearest && (
        <>
          Did you mean <a href={link(page, { ...query, service: nearest })}>{nearest}</a>?{' '}
        </>
      )}
      No server or client has registered under this name.
    </Notice>
  );
}

export const isKnownApp = (app: string, { apps, services }: Overview): boolean =>
  apps.some(({ name }) => name === app) ||
  services.some(({ callers }) => callers.some((caller) => caller.app === app));

export function UnknownApp({ app }: { app: string }): VNode {
  const { group } = useScope();
  return (
    <Notice tone="warn" title={`There is no application "${app}" in the group "${group}".`}>
      Check the name and the group. What you save here waits for one of this name.
    </Notice>
  );
}
