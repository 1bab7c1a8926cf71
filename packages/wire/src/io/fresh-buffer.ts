/**
 * Buffers that decoded values will own, and that therefore cannot be reused.
 *
 * V8 frees dead buffers in its cheap collection of young objects, which it starts when the young
 * heap is full, or after 32 MB of buffers. But in a small heap, 20 MB of them start a full collection
 * first. There a large buffer comes with as many bytes of garbage, so that the cheap one keeps up.
 */
import { getHeapSpaceStatistics } from 'node:v8';
import { LARGE_BYTES } from './large-buffers.js';

/** A larger heap does without, and would only pay for the garbage. */
const SMALL_HEAP_BYTES = 28 * 1024 * 1024;
const CHECK_EVERY_BYTES = 16 * 1024 * 1024;
const MAX_GARBAGE_BYTES = 4 * 1024 * 1024;
/** Small enough for V8 to allocate among the young objects. */
const PIECE_BYTES = 32 * 1024;
const SLOT_BYTES = 8;

/** Holds the last piece, so that the compiler cannot leave it out. */
const garbage: unknown[] = [];
let heapIsSmall = false;
let uncheckedBytes = 0;

function oldHeapBytes(): number {
  const old = getHeapSpaceStatistics().filter((space) => !space.space_name.startsWith('new_'));
  return old.reduce((sum, space) => sum + space.space_used_size, 0);
}

function paceCollections(bytes: number): void {
  if ((uncheckedBytes += bytes) >= CHECK_EVERY_BYTES) {
    uncheckedBytes = 0;
    heapIsSmall = oldHeapBytes() < SMALL_HEAP_BYTES;
  }
  if (!heapIsSmall) return;
  for (let left = Math.min(bytes, MAX_GARBAGE_BYTES); left >= PIECE_BYTES; left -= PIECE_BYTES) {
    garbage[0] = new Array(PIECE_BYTES / SLOT_BYTES);
  }
}

/** A new buffer of `bytes`, with any contents. */
export function freshBuffer(bytes: number): Buffer {
  if (bytes >= LARGE_BYTES) paceCollections(bytes);
  return Buffer.allocUnsafe(bytes);
}
