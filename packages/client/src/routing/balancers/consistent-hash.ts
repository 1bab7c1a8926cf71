import type { Balancer, Candidate } from '../../options/balancer.js';
import { weightedChoice } from './weighted-choice.js';

/** Keys hash to slots. With 200 equal instances, the share of each is within about 8%. */
const SLOTS = 2 ** 15;

function mix(hash: number): number {
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return (hash ^ (hash >>> 16)) >>> 0;
}

/** FNV-1a, mixed. It must never change: clients of different age have to agree on each key. */
export function hashText(text: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return mix(hash);
}

/**
 * Gives each slot an owner. Every instance claims slots in an order that its address decides, at a
 * pace that is its weight, and the earliest claim wins. No claim depends on another instance, so a
 * change to one moves keys only to it or from it.
 */
function assignSlots(candidates: readonly Candidate[]): Uint32Array {
  const owners = new Uint32Array(SLOTS);
  const claimedAt = new Float64Array(SLOTS).fill(Infinity);
  const seeds = candidates.map(({ address }) => hashText(address));
  const claims = candidates.map(() => 0);
  // A weight comes from the registry, and one that overflows would never let the rounds end.
  const weights = candidates.map(({ weight }) => Math.min(Math.max(weight, 1e-9), 1e12));
  const total = weights.reduce((sum, weight) => sum + weight);
  // About a dozen rounds leave no slot free, whatever the number of instances.
  for (let round = 1; claimedAt.includes(Infinity); round++) {
    const until = (round * SLOTS) / total;
    weights.forEach((weight, index) => {
      const seed = seeds[index]!;
      let claim = claims[index]!;
      for (let at = claim / weight; at < until; at = ++claim / weight) {
        const slot = mix(seed ^ mix(claim)) & (SLOTS - 1);
        if (at >= claimedAt[slot]!) continue;
        claimedAt[slot] = at;
        owners[slot] = index;
      }
      claims[index] = claim;
    });
  }
  return owners;
}

/** Sends equal keys to one instance. A call without a `hashKey` goes to a random one. */
export function consistentHashBalancer(random: () => number = Math.random): Balancer {
  return (unsorted) => {
    if (unsorted.length === 1) return () => unsorted[0]!;
    const candidates = unsorted.toSorted((a, b) => (a.address < b.address ? -1 : 1));
    const owners = assignSlots(candidates);
    const choose = weightedChoice(candidates);
    return ({ hashKey }) =>
      hashKey === undefined
        ? choose(random())
        : candidates[owners[hashText(hashKey) & (SLOTS - 1)]!]!;
  };
}
