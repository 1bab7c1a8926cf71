import {
  context,
  metrics,
  propagation,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  trace,
  type Attributes,
  type Context,
  type Histogram,
  type MeterProvider,
  type TracerProvider,
} from '@opentelemetry/api';
import { z } from 'zod';
import { RpcError, type Call, type Interceptor, type ServerCall } from '#interface';
import { checkOptions, strictOptions } from '#support';

export interface TelemetryOptions {
  /** Default: the one that the SDK registers. */
  readonly tracerProvider?: TracerProvider;
  /** Default: the one that the SDK registers. */
  readonly meterProvider?: MeterProvider;
}

const SCOPE = 'thriftkeeper';

/** In seconds: the conventions' boundaries, and four below them, where most of our calls end. */
const BOUNDARIES = [
  0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5,
  7.5, 10,
];

const provider = <T>(method: string): z.ZodOptional<z.ZodType<T>> =>
  z.custom<T>((value) => method in Object(value), `expected an object with ${method}()`).optional();

const rules = strictOptions({
  tracerProvider: provider<TracerProvider>('getTracer'),
  meterProvider: provider<MeterProvider>('getMeter'),
});

/** An `RpcError` by its code, and anything else by its class: both have few values. */
function errorType(error: unknown): string {
  if (error instanceof RpcError) return error.code;
  return error instanceof Error ? error.constructor.name : '_OTHER';
}

type Observe = (
  call: Call,
  parent: Context,
  peer: Attributes,
  run: (active: Context) => Promise<unknown>,
) => Promise<unknown>;

/** Runs a call inside a span of its own, and records how long it took. */
function observer(side: 'client' | 'server', options: TelemetryOptions): Observe {
  const { tracerProvider = trace, meterProvider } = checkOptions(
    `${side}Telemetry`,
    rules,
    options,
  );
  const tracer = tracerProvider.getTracer(SCOPE);
  const kind = side === 'client' ? SpanKind.CLIENT : SpanKind.SERVER;
  let durations: Histogram | undefined;

  return async ({ service, method }, parent, peer, run) => {
    // On the first call, since a meter that is made before the SDK starts records nothing.
    durations ??= (meterProvider ?? metrics)
      .getMeter(SCOPE)
      .createHistogram(`rpc.${side}.call.duration`, {
        description: `Duration of RPC calls, as the ${side} sees them.`,
        unit: 's',
        advice: { explicitBucketBoundaries: BOUNDARIES },
      });
    const name = `${service}/${method}`;
    const attributes: Attributes = { 'rpc.system.name': 'thrift', 'rpc.method': name };
    const span = tracer.startSpan(name, { kind, attributes: { ...attributes, ...peer } }, parent);
    const active = trace.setSpan(parent, span);
    const startedAt = performance.now();
    try {
      return await context.with(active, run, undefined, active);
    } catch (error) {
      attributes['error.type'] = errorType(error);
      if (error instanceof RpcError) attributes['rpc.status_code'] = error.code;
      // With no message, which can quote arguments.
      span.setAttributes(attributes).setStatus({ code: SpanStatusCode.ERROR });
      throw error;
    } finally {
      durations.record((performance.now() - startedAt) / 1000, attributes, active);
      span.end();
    }
  };
}

/** An interceptor for `getBalancedClient`: a span and a duration for each call, with its retries. */
export function clientTelemetry(options: TelemetryOptions = {}): Interceptor {
  const observe = observer('client', options);
  return (next) => (call) =>
    observe(call, context.active(), {}, (active) => {
      propagation.inject(active, call.metadata);
      return next(call);
    });
}

/** An interceptor for servers. Its span continues the caller's trace, and is active in the handler. */
export function serverTelemetry(options: TelemetryOptions = {}): Interceptor<ServerCall> {
  const observe = observer('server', options);
  return (next) => (call) => {
    const { host, port } = call.context.peer;
    const peer = { 'network.peer.address': host, 'network.peer.port': port };
    // From the root: what is active here belongs to whatever opened the connection.
    return observe(call, propagation.extract(ROOT_CONTEXT, call.metadata), peer, () => next(call));
  };
}
