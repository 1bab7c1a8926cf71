import type { VNode } from 'preact';
import type { ServiceSummary } from '../../src/api/types.js';
import { count, plural, some } from '../parts/format.js';
import { FailedCalls } from '../pages/calls.js';
import { StatusBadge } from '../parts/figures.js';
import { Loaded, PageHeader } from '../parts/layout.js';
import { withQuery } from '../state/request.js';
import { useResource } from '../state/resource.js';
import { useScope } from '../state/route.js';
import { ConsumersTab } from './consumers.js';
import { InstancesTab } from './instances.js';
import { MethodsTab } from './methods.js';
import { PolicyTab } from './policy.js';
import { TrafficTab } from './traffic.js';

function Tab({ tab, summary }: { tab: string | undefined; summary: ServiceSummary }): VNode {
  const service = summary.name;
  switch (tab) {
    case 'instances':
      return <InstancesTab service={service} />;
    case 'consumers':
      return <ConsumersTab service={service} callers={summary.callers} />;
    case 'failures':
      return <FailedCalls service={service} />;
    case 'methods':
      return <MethodsTab service={service} />;
    case 'policy':
      return <PolicyTab service={service} />;
    default:
      return <TrafficTab service={service} />;
  }
}

function Service({ summary }: { summary: ServiceSummary }): VNode {
  const { link, query } = useScope();
  const { name, status, apps, versions, instances, callers } = summary;
  const tabs: [tab: string | undefined, label: string, count?: number][] = [
    [undefined, 'Traffic'],
    ['instances', 'Instances', instances],
    ['consumers', 'Consumers', callers.length],
    ['failures', 'Failures'],
    ['methods', 'Methods'],
    ['policy', 'Policy'],
  ];
  const version = versions.length > 0 ? `, in version ${some(versions)}` : '';
  return (
    <>
      <PageHeader
        title={name}
        parent={{ label: 'Services', href: link('') }}
        badge={<StatusBadge status={status} />}
      >
        {instances > 0 ? `Provided by ${some(apps)}${version}.` : 'No instance is registered.'}{' '}
        Called by {plural(callers.length, 'application')}.
      </PageHeader>
      <nav class="tabs" aria-label="Service">
        {tabs.map(([tab, label, number]) => (
          <a
            key={label}
            href={link('service', { service: name, tab })}
            aria-current={tab === query.tab && 'page'}
          >
            {label} {number !== undefined && <span class="count">{count(number)}</span>}
          </a>
        ))}
      </nav>
      <Tab tab={query.tab} summary={summary} />
    </>
  );
}

export function ServicePage(): VNode {
  const { group, query } = useScope();
  const summary = useResource<ServiceSummary>(
    withQuery('service', { group, service: query.service }),
  );
  return <Loaded from={summary}>{(data) => <Service summary={data} />}</Loaded>;
}
