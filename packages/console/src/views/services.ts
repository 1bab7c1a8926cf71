import type {
  End,
  Figures,
  InstanceRow,
  Overview,
  Range,
  ServiceSummary,
  ServiceTraffic,
  Status,
} from '../api/types.js';
import type { Parts } from '../http/parts.js';
import type { Place } from '../traffic/traffic.js';

type Sources = Pick<Parts, 'catalogue' | 'traffic'>;

/** Shares of the last minute's calls. */
const FAILING_FROM = 0.05;
const DEGRADED_FROM = 0.005;
const RANKS = { down: 0, failing: 1, degraded: 2, healthy: 3, idle: 4, offline: 5 };

const collator = new Intl.Collator('en', { numeric: true });
const sorted = (names: readonly string[]): string[] => [...new Set(names)].sort(collator.compare);

function statusOfCalls({ calls, failures }: Figures): Status {
  if (calls === 0) return 'idle';
  if (failures >= calls * FAILING_FROM) return 'failing';
  return failures >= calls * DEGRADED_FROM ? 'degraded' : 'healthy';
}

export function serviceSummary({ catalogue, traffic }: Sources, place: Place): ServiceSummary {
  const { providers = [], consumers = [] } = catalogue.service(place.service, place.group) ?? {};
  const figures = traffic.ofService(place, 'both');
  const clients = new Map<string, number>();
  for (const { app } of consumers) clients.set(app, (clients.get(app) ?? 0) + 1);
  const callers = sorted([...clients.keys(), ...traffic.names(place, 'app')]).map((app) => ({
    app,
    clients: clients.get(app) ?? 0,
    figures: traffic.ofCaller(place, app),
  }));

  // Servers of another stack are not in the catalogue: they answer, and they do not report.
  const servedElsewhere =
    figures.calls > figures.failures && traffic.ofService(place, 'server').calls === 0;
  const unserved = callers.length > 0 ? 'down' : 'offline';
  return {
    name: place.service,
    status: providers.length > 0 || servedElsewhere ? statusOfCalls(figures) : unserved,
    apps: sorted(providers.map(({ app }) => app)),
    versions: sorted(providers.flatMap(({ version }) => version ?? [])),
    instances: providers.length,
    callers,
    figures,
  };
}

export function overview(sources: Sources, group: string): Overview {
  const { catalogue, traffic } = sources;
  const registered = catalogue.services(group).map(({ name }) => name);
  const services = sorted([...registered, ...traffic.busyServices(group)])
    .map((service) => serviceSummary(sources, { group, service }))
    .sort((a, b) => RANKS[a.status] - RANKS[b.status]);
  return { services, apps: catalogue.apps(group) };
}

export function instanceRows({ catalogue, traffic }: Sources, place: Place): InstanceRow[] {
  return (catalogue.service(place.service, place.group)?.providers ?? []).map(
    ({ id, app, address, zone, version, weight, workers, tls, startedAt, metadata }) => ({
      ...{ id, app, address, zone, version, weight, workers, tls, startedAt, metadata },
      figures: traffic.ofInstance(place, address),
    }),
  );
}

export function serviceTraffic(
  { catalogue, traffic }: Sources,
  place: Place,
  end: End,
  range: Range,
): ServiceTraffic {
  const names = sorted([
    ...(catalogue.service(place.service, place.group)?.methods ?? []),
    ...traffic.names(place, 'server method'),
    ...traffic.names(place, 'client method'),
  ]);
  return {
    figures: traffic.ofService(place, end),
    chart: traffic.chart(place, end, range),
    methods: names.map((name) => ({ name, figures: traffic.ofMethod(place, name, end) })),
  };
}
