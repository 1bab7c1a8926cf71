import type { Balancer } from '../../options/balancer.js';
import { weightedChoice } from './weighted-choice.js';

export function randomBalancer(random: () => number = Math.random): Balancer {
  return (candidates) => {
    const choose = weightedChoice(candidates);
    return () => choose(random());
  };
}
