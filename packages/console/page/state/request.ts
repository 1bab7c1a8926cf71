export type Query = Readonly<Record<string, string | undefined>>;

/** `status` is 0 where no answer came. */
export class RequestError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export const isConflict = (error: unknown): boolean =>
  error instanceof RequestError && error.status === 409;

/** The console, a proxy before it or ZooKeeper gave no answer. A write may or may not be stored. */
export const isUnanswered = (error: unknown): boolean =>
  error instanceof RequestError && (error.status === 0 || error.status >= 500);

/** Longer than the longest call that the console makes. */
const WRITE_TIMEOUT_MS = 90_000;
const READ_TIMEOUT_MS = 15_000;

let loggedOut = (): void => {};

export function onLoggedOut(listener: () => void): void {
  loggedOut = listener;
}

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => !!entry[1]);
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

/** `path` is below `api/`, and relative, so that a proxy may serve the console in a folder. */
export async function request<T>(method: string, path: string, body?: unknown): Promise<T> {
  const response = await fetch(`api/${path}`, {
    method,
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(method === 'GET' ? READ_TIMEOUT_MS : WRITE_TIMEOUT_MS),
  }).catch(() => {
    throw new RequestError(0, 'The console does not answer.');
  });
  const answer: unknown = await response.json().catch(() => undefined);
  if (response.ok && answer !== undefined) return answer as T;
  if (response.status === 401) loggedOut();
  const { error } = (answer ?? {}) as { error?: string };
  throw new RequestError(
    response.status,
    error ?? `A proxy answered in place of the console (HTTP ${response.status}).`,
  );
}
