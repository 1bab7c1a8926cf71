import type { Balancer } from './balancer.js';
import { firstAbove, weightedChoice } from './weighted-choice.js';

/** Points on the ring for the heaviest instance: its share of keys is then within about 8%. */
const POINTS = 160;

/** A point is `hash * INDEX_SPAN + index`, so that the ring sorts as plain numbers. */
const INDEX_SPAN = 2 ** 20;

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

/** Sends equal keys to one instance. A call without a `hashKey` goes to a random one. */
export function consistentHashBalancer(random: () => number = Math.random): Balancer {
  return (unsorted) => {
    const candidates = unsorted.toSorted((a, b) => (a.address < b.address ? -1 : 1));
    const heaviest = Math.max(...candidates.map(({ weight }) => weight));
    const points: number[] = [];
    candidates.forEach(({ address, weight }, index) => {
      const seed = hashText(address);
      for (let point = Math.ceil((POINTS * weight) / heaviest); point > 0; point--) {
        points.push(mix(seed ^ mix(point)) * INDEX_SPAN + index);
      }
    });
    const ring = Float64Array.from(points).sort();
    const choose = weightedChoice(candidates);
    return ({ hashKey }) => {
      if (hashKey === undefined) return choose(random());
      const point = ring[firstAbove(ring, hashText(hashKey) * INDEX_SPAN) % ring.length]!;
      return candidates[point % INDEX_SPAN]!;
    };
  };
}
