import { z } from 'zod';
import { optionRules } from '#support';

/** What one end accepts from the other. */
export interface MessageLimits {
  /** The size of one message, in bytes. Default 100 MiB, as in Apache's libraries. */
  readonly maxMessageBytes?: number;
  /** How deeply structs and containers nest. Default 64, as in Apache's libraries. */
  readonly maxDepth?: number;
  /**
   * The time from a message's first byte to its last, in ms. Default 30,000: enough for the
   * largest message on a slow link, and a peer that stalls does not hold memory for long.
   */
  readonly messageTimeoutMs?: number;
}

export const messageLimitRules = {
  maxMessageBytes: z
    .int()
    .min(1024)
    .max(0x3fffffff)
    .default(100 * 1024 * 1024),
  maxDepth: z.int().min(2).max(1000).default(64),
  messageTimeoutMs: optionRules.milliseconds.default(30_000),
};
