import { z } from 'zod';
import { BUCKET_COUNT, FIRST_BUCKET, LAST_BUCKET, type Histogram } from './histogram.js';

/** The calls of one method during one report's period. */
export interface MethodStats {
  readonly service: string;
  readonly method: string;
  /** All calls, the failed ones included. */
  readonly calls: number;
  /** The failed calls, counted by their code. */
  readonly errors: Readonly<Record<string, number>>;
  /** The sum of all durations, in ms. */
  readonly totalMs: number;
  readonly histogram: Histogram;
}

/** One failed or sampled call. It never holds arguments or results. */
export interface CallRecord {
  readonly traceId: string;
  readonly service: string;
  readonly method: string;
  /** The `host:port` of the other end. */
  readonly peer: string;
  readonly peerApp?: string;
  /** In ms on the scale of `Date.now()`. */
  readonly startedAt: number;
  readonly durationMs: number;
  /** Absent where the call succeeded. */
  readonly code?: string;
  readonly error?: string;
}

/** The end that measured the calls. */
export interface ReportSource {
  readonly side: 'server' | 'client';
  readonly group: string;
  readonly app: string;
  readonly instance: string;
}

/** The body of one POST to a monitor. Counts are for this report alone, so a monitor adds them up. */
export interface MonitorReport extends ReportSource {
  readonly format: 1;
  /** The period, in ms on the scale of the sender's `Date.now()`. */
  readonly from: number;
  readonly to: number;
  readonly methods: readonly MethodStats[];
  readonly records: readonly CallRecord[];
}

/** No report of this framework is larger, so a monitor can refuse any that is. */
export const MAX_REPORT_BYTES = 2 * 1024 * 1024;
export const MAX_METHODS = 64;
export const MAX_RECORDS = 100;
export const MAX_TEXT = 256;
export const MAX_CODE = 64;

const text = z.string().max(MAX_TEXT);
const code = z.string().max(MAX_CODE);
const count = z.int().nonnegative();
const milliseconds = z.number().nonnegative();

const histogramRule = z
  .array(z.tuple([z.int().min(FIRST_BUCKET).max(LAST_BUCKET), count]))
  .max(BUCKET_COUNT)
  .refine(
    (pairs) => pairs.every(([bucket], i) => bucket > (pairs[i - 1]?.[0] ?? -Infinity)),
    'expected buckets in rising order',
  );

const reportRule: z.ZodType<MonitorReport> = z.object({
  format: z.literal(1),
  side: z.enum(['server', 'client']),
  group: text,
  app: text,
  instance: text,
  from: milliseconds,
  to: milliseconds,
  methods: z
    .array(
      z.object({
        service: text,
        method: text,
        calls: count,
        errors: z.record(code, count),
        totalMs: milliseconds,
        histogram: histogramRule,
      }),
    )
    .max(MAX_METHODS),
  records: z
    .array(
      z.object({
        traceId: text,
        service: text,
        method: text,
        peer: text,
        peerApp: text.optional(),
        startedAt: milliseconds,
        durationMs: milliseconds,
        code: code.optional(),
        error: text.optional(),
      }),
    )
    .max(MAX_RECORDS),
});

/** Checks the parsed JSON of a POST. It throws a `TypeError` that names the first wrong field. */
export function parseMonitorReport(body: unknown): MonitorReport {
  const result = reportRule.safeParse(body);
  if (result.success) return result.data;
  const [{ path, message }] = result.error.issues as [z.core.$ZodIssue];
  throw new TypeError(`Not a monitor report: ${z.core.toDotPath(path) || 'body'}: ${message}.`);
}
