import type { Balancer } from '../../options/balancer.js';

/** The turns in one round for the heaviest instance, which bounds the schedule's length. */
const MAX_TURNS = 100;

function gcd(a: number, b: number): number {
  return b === 0 ? a : gcd(b, a % b);
}

/** Takes turns by weight. A heavy instance's turns are spread over the round, not bunched. */
export function roundRobinBalancer(random: () => number = Math.random): Balancer {
  return (candidates) => {
    const weights = candidates.map(({ weight }) => weight);
    const divisor = weights.every(Number.isInteger) ? weights.reduce(gcd) : 0;
    const unit = Math.max(divisor, Math.max(...weights) / MAX_TURNS);
    const schedule = candidates
      .flatMap((candidate) => {
        const turns = Math.max(1, Math.round(candidate.weight / unit));
        return Array.from({ length: turns }, (_, turn) => ({
          candidate,
          at: (turn + 0.5) / turns,
        }));
      })
      .sort((a, b) => a.at - b.at)
      .map(({ candidate }) => candidate);
    // Clients that start together must not all begin with the same instance.
    let next = Math.floor(random() * schedule.length);
    return () => schedule[(next = (next + 1) % schedule.length)]!;
  };
}
