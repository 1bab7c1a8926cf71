import type { VNode } from 'preact';
import type { Overview, ServiceDetail } from '../../src/api/types.js';
import { Editor } from '../editing/editor.js';
import { referenceForm } from '../editing/form-kinds.js';
import { Card, PageHeader } from '../parts/layout.js';
import { isKnownApp, UnknownApp, UnknownService } from '../parts/unknown-names.js';
import { usePolicy, useVersionsInRotation } from '../service/use-policy.js';
import { withQuery } from '../state/request.js';
import { useResource } from '../state/resource.js';
import { useScope } from '../state/route.js';

export function ReferencePage(): VNode {
  const { group, link, query } = useScope();
  const { app = '', service = '' } = query;
  const summary = useResource<ServiceDetail>(withQuery('service', { group, service }));
  const overview = useResource<Overview>(withQuery('overview', { group }));
  const versions = useVersionsInRotation(service, usePolicy(service));
  const parent = { label: service, href: link('service', { service, tab: 'consumers' }) };
  return (
    <>
      <PageHeader title={`Calls from ${app}`} parent={parent}>
        How {app} calls {service}. This overrides the options of its clients, without a restart.
      </PageHeader>
      {summary.data && <UnknownService summary={summary.data} />}
      {overview.data && !isKnownApp(app, overview.data) && <UnknownApp app={app} />}
      <Card title="Policy">
        <Editor
          path={withQuery('documents/reference', { group, app, service })}
          kind={referenceForm(versions, summary.data?.methods ?? [])}
          title={`Calls from ${app} to ${service}`}
        />
      </Card>
    </>
  );
}
