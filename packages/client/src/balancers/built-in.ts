import type { Balancer } from './balancer.js';
import { consistentHashBalancer } from './consistent-hash.js';
import { leastLoadedBalancer } from './least-loaded.js';
import { randomBalancer } from './random.js';
import { roundRobinBalancer } from './round-robin.js';

export type BalancerName = 'random' | 'round-robin' | 'least-loaded' | 'consistent-hash';

export const BALANCERS: Readonly<Record<BalancerName, () => Balancer>> = {
  random: randomBalancer,
  'round-robin': roundRobinBalancer,
  'least-loaded': leastLoadedBalancer,
  'consistent-hash': consistentHashBalancer,
};
