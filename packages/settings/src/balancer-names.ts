/** The built-in balancers, by the names that a client's options and the settings take. */
export const BALANCERS = ['random', 'round-robin', 'least-loaded', 'consistent-hash'] as const;
