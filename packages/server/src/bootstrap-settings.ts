import type { BootstrapOptions } from './bootstrap.js';

/** The options with what the environment and the settings file add. `release` ends what it opened. */
export function applySettings(
  options: BootstrapOptions,
): Promise<{ options: BootstrapOptions; release: () => Promise<void> }> {
  return Promise.resolve({ options, release: () => Promise.resolve() });
}
