import { nearest } from '#support';
import type {
  End,
  Figures,
  InstanceRow,
  Overview,
  Place,
  Range,
  ServiceDetail,
  ServiceSummary,
  ServiceTraffic,
  Status,
} from '../api/types.js';
import type { Parts } from '../http/parts.js';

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

function serviceSummary({ catalogue, traffic }: Sources, place: Place): ServiceSummary {
  const {
    providers = [],
    foreignInstances = [],
    consumers = [],
  } = catalogue.service(place.service, place.group) ?? {};
  const instances = [...providers, ...foreignInstances];
  const figures = traffic.ofService(place, 'both');
  const clients = new Map<string, number>();
  for (const { app } of consumers) clients.set(app, (clients.get(app) ?? 0) + 1);
  const callers = sorted([...clients.keys(), ...traffic.names(place, 'app')]).map((app) => ({
    app,
    clients: clients.get(app) ?? 0,
    figures: traffic.ofCaller(place, app),
  }));

  // Servers in a layout of the user's own are not in the catalogue: they answer, and never report.
  const servedElsewhere =
    figures.calls > figures.failures && traffic.ofService(place, 'server').calls === 0;
  const unserved = callers.length > 0 ? 'down' : 'offline';
  return {
    name: place.service,
    status: instances.length > 0 || servedElsewhere ? statusOfCalls(figures) : unserved,
    apps: sorted(providers.map(({ app }) => app)),
    versions: sorted(instances.flatMap(({ version }) => version ?? [])),
    instances: instances.length,
    callers,
    figures,
  };
}

export function serviceDetail(
  sources: Sources & Pick<Parts, 'conditions'>,
  place: Place,
): ServiceDetail {
  const { catalogue, traffic, conditions } = sources;
  const { group, service } = place;
  const entry = catalogue.service(service, group);
  const known = !!entry || traffic.ofService(place, 'both', '6h').calls > 0;
  const names = known ? [] : catalogue.services(group).map(({ name }) => name);
  const summary = serviceSummary(sources, place);
  return {
    ...summary,
    known,
    nearest: nearest(service, names),
    methods: entry?.methods ?? [],
    conditions: conditions.of(place),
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
  const { providers = [], foreignInstances = [] } =
    catalogue.service(place.service, place.group) ?? {};
  const ours = providers.map(
    ({ id, app, address, zone, version, weight, workers, tls, startedAt, metadata }) => {
      return { id, app, address, zone, version, weight, workers, tls, startedAt, metadata };
    },
  );
  const foreign = foreignInstances.map((it) => ({ ...it, id: it.address, app: '', workers: 1 }));
  return [...ours, ...foreign].map((instance) => ({
    ...instance,
    figures: traffic.ofInstance(place, instance.address),
    currentRate: traffic.currentRate(place, instance.address),
  }));
}

/** Without a range, the chart covers five minutes and the figures one. */
export function serviceTraffic(
  { catalogue, traffic }: Sources,
  place: Place,
  end: End,
  asked: Range | undefined,
): ServiceTraffic {
  const range = asked ?? '1m';
  const names = sorted([
    ...(catalogue.service(place.service, place.group)?.methods ?? []),
    ...traffic.names(place, 'method', range),
  ]);
  return {
    range,
    since: traffic.startWithin(range),
    figures: traffic.ofService(place, end, range),
    chart: traffic.chart(place, end, asked ?? '5m'),
    methods: names.map((name) => ({ name, figures: traffic.ofMethod(place, name, end, range) })),
  };
}
