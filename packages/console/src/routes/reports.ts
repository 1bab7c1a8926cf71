import { Hono } from 'hono';
import { timingSafeEqual } from 'hono/utils/buffer';
import { MAX_REPORT_BYTES, parseMonitorReport } from '#registry';
import { checkingInput, jsonOf, limitBody, refuse } from '../failures.js';
import type { Parts } from '../parts.js';

export function reportRoutes({ monitor, traffic, calls }: Parts): Hono {
  return new Hono().post(
    '/',
    // Before the limit, which reads a body that gives no length.
    async (c, next) => {
      const given = c.req.header('authorization') ?? '';
      if (await timingSafeEqual(given, `Bearer ${monitor.token}`)) return next();
      return refuse(401, "A report needs the token in this monitor's registration.");
    },
    limitBody(MAX_REPORT_BYTES),
    async (c) => {
      const body = await jsonOf(c);
      const report = await checkingInput(() => parseMonitorReport(body));
      traffic.add(report);
      calls.add(report);
      return c.body(null, 204);
    },
  );
}
