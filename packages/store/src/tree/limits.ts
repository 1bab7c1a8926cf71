import { StoreError } from './store.js';

/** With its path and ACL, a request then stays under ZooKeeper's limit of 1 MiB for a packet. */
export const MAX_DATA_BYTES = 1_000_000;
const MAX_PATH_LENGTH = 4096;

/** What ZooKeeper's `PathUtils` refuses: controls, surrogates (so emoji), and private use. */
const REFUSED_CHARACTER = /[^\u0020-\u007e\u00a0-\ud7ff\uf900-\uffef]/;

/** Why ZooKeeper would not take `path`, or `undefined` if it would. */
export function pathProblem(path: string): string | undefined {
  if (!path.startsWith('/')) return 'it must start with /';
  if (path.length > MAX_PATH_LENGTH) return `it is longer than ${MAX_PATH_LENGTH} characters`;
  if (path !== '/' && /\/\.{0,2}(\/|$)/.test(path)) return 'a name in it is empty, "." or ".."';
  if (REFUSED_CHARACTER.test(path)) return 'ZooKeeper takes no emoji or control characters';
  return undefined;
}

export function checkPath(path: string): void {
  const problem = pathProblem(path);
  if (problem === undefined) return;
  throw new StoreError(
    'INVALID',
    `${JSON.stringify(path.slice(0, 200))} is not a node's path: ${problem}.`,
  );
}

export function checkData(path: string, data: Buffer): void {
  if (!Buffer.isBuffer(data)) {
    throw new StoreError('INVALID', `The data for ${path} must be a Buffer, not ${typeof data}.`);
  }
  if (data.length > MAX_DATA_BYTES) {
    throw new StoreError(
      'TOO_LARGE',
      `The data for ${path} is ${data.length} bytes, and a node holds at most ${MAX_DATA_BYTES}.`,
    );
  }
}

const REFUSALS = {
  NO_NODE: 'does not exist',
  NODE_EXISTS: 'already exists',
  NOT_EMPTY: 'has children, so it cannot be deleted',
  BAD_VERSION: 'was changed by someone else in the meantime',
  INVALID: 'cannot be made or deleted: it is a root, or its parent is ephemeral',
} as const;

/** The error for an operation that the state of the tree does not allow, worded alike in each store. */
export function refusal(code: keyof typeof REFUSALS, path: string): StoreError {
  return new StoreError(code, `The node ${path} ${REFUSALS[code]}.`);
}
