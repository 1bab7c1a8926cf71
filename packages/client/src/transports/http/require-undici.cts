// CommonJS, so that undici loads on first use, in a way that every bundler follows.
import type { Client } from 'undici' with { 'resolution-mode': 'import' };

/** Not from the package's entry, which would make its own agent the one behind the global `fetch`. */
function requireClient(): typeof Client {
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  return require('undici/lib/dispatcher/client.js') as typeof Client;
}

export = requireClient;
