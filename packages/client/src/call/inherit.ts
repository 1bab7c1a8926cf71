import { propagatedContext, propagatedMetadata } from '#support';
import type { CallContext } from './call.js';

/**
 * `options` with what the call inherits: the handler that it is made in as its parent, unless it
 * names one, and its parent's propagated metadata under its own.
 */
export function withInherited(options: CallContext | undefined): CallContext | undefined {
  const parent = options?.parent ?? propagatedContext();
  if (parent === undefined) return options;
  const inherited = propagatedMetadata(parent);
  if (inherited !== undefined) {
    return { ...options, parent, metadata: { ...inherited, ...options?.metadata } };
  }
  return parent === options?.parent ? options : { ...options, parent };
}
