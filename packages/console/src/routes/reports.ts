import { timingSafeEqual } from 'node:crypto';
import { Hono } from 'hono';
import { MAX_REPORT_BYTES, parseMonitorReport } from '#monitoring';
import { checkingInput, jsonOf, limitBody, refuse } from '../http/failures.js';
import type { Parts } from '../http/parts.js';

export function reportRoutes({ monitor, traffic, calls, conditions }: Parts): Hono {
  const expected = Buffer.from(`Bearer ${monitor.token}`);
  return new Hono().post(
    '/',
    // Before the limit, which reads a body that gives no length.
    (c, next) => {
      const given = Buffer.from(c.req.header('authorization') ?? '');
      if (given.length === expected.length && timingSafeEqual(given, expected)) return next();
      return refuse(401, "A report needs the token in this monitor's registration.");
    },
    limitBody(MAX_REPORT_BYTES),
    async (c) => {
      const body = await jsonOf(c);
      const report = await checkingInput(() => parseMonitorReport(body));
      traffic.add(report);
      calls.add(report);
      conditions.add(report);
      return c.body(null, 204);
    },
  );
}
