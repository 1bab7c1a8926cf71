import type { Balancer, BalancerName } from '../../options/balancer.js';
import { consistentHashBalancer } from './consistent-hash.js';
import { leastLoadedBalancer } from './least-loaded.js';
import { randomBalancer } from './random.js';
import { roundRobinBalancer } from './round-robin.js';

export const BUILT_IN: Readonly<Record<BalancerName, () => Balancer>> = {
  random: randomBalancer,
  'round-robin': roundRobinBalancer,
  'least-loaded': leastLoadedBalancer,
  'consistent-hash': consistentHashBalancer,
};
