import { errorText } from '#support';
import type { Failure } from '#wire';
import { CallCounts } from '#monitoring';
import type { FinishedCall } from '../config/finished-call.js';
import type { ServerSettings } from '../config/options.js';
import { CallContext } from './call-context.js';
import type { IncomingCall } from './incoming-call.js';

/** Tells `onCall` and the metrics of each finished call. A server with neither has no observer. */
export class CallObserver {
  readonly counts: CallCounts | undefined;
  readonly #settings: ServerSettings;

  constructor(settings: ServerSettings) {
    this.#settings = settings;
    this.counts = settings.admin && new CallCounts('server');
  }

  ended(call: IncomingCall, ran: boolean, failure: Failure | undefined, thrown: unknown): void {
    const { route } = call;
    // The built-in service's calls are health checks and tools, and no part of the application.
    if (route !== undefined && route.gate === undefined) return;
    const durationMs = performance.now() - call.receivedAt;
    // A name that a caller made up is no label, or each would be a new time series.
    this.counts?.record(route?.service ?? '', route?.method ?? '', durationMs, failure);

    const { onCall } = this.#settings;
    if (onCall === undefined) return;
    const { traceId, peer, metadata } = new CallContext(call);
    const record: FinishedCall = {
      service: route?.service,
      method: route?.method ?? Buffer.from(call.name).toString(),
      code: failure?.code ?? 'OK',
      message: failure?.message,
      exception: failure === undefined ? (thrown as Error | undefined)?.name : undefined,
      refused: !ran,
      durationMs,
      traceId,
      peer,
      metadata,
    };
    try {
      const result = onCall(record);
      if (result instanceof Promise) result.catch(this.#onError);
    } catch (error) {
      this.#onError(error);
    }
  }

  readonly #onError = (error: unknown): void => {
    this.#settings.logger.error(`onCall threw: ${errorText(error)}`);
  };
}
