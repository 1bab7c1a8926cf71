import { Hono, type Context } from 'hono';
import { z } from 'zod';
import { ROLES, type Users } from '#governance';
import { requireRole } from '../http/require-login.js';
import { bodyOf, checkingInput, refuse } from '../http/failures.js';
import type { Env, Parts } from '../http/parts.js';
import { governanceFor } from './governance-for.js';
import { nameRule } from './names.js';

// A new name is checked by `users.add`, whose rule is the stricter one.
const addRequest = z.object({
  name: z.string('a name is needed'),
  password: z.string(),
  role: z.enum(ROLES),
});
const removeRequest = z.object({ name: nameRule, revision: z.string() });
const updateRequest = addRequest.partial().extend(removeRequest.shape);

export function userRoutes(parts: Parts): Hono<Env> {
  async function write(
    c: Context<Env>,
    work: (users: Users) => Promise<unknown>,
  ): Promise<Response> {
    await checkingInput(() => work(governanceFor(c.var.user, parts).users));
    return c.json({});
  }

  /** So that the last admin cannot lock everybody out. */
  function protectSelf(c: Context<Env>, name: string): void {
    if (name !== c.var.user.name) return;
    refuse(400, 'You cannot remove or demote yourself. Another admin can.');
  }

  return new Hono<Env>()
    .use(requireRole('admin'))
    .get('/', async (c) => c.json(await parts.governance.users.list()))

    .post('/', async (c) => {
      const { name, ...user } = await bodyOf(c, addRequest);
      return write(c, (users) => users.add(name, user));
    })

    .patch('/', async (c) => {
      const { name, revision, ...change } = await bodyOf(c, updateRequest);
      if (change.role !== undefined && change.role !== 'admin') protectSelf(c, name);
      return write(c, (users) => users.update(name, change, { revision }));
    })

    .delete('/', async (c) => {
      const { name, revision } = await bodyOf(c, removeRequest);
      protectSelf(c, name);
      return write(c, (users) => users.remove(name, { revision }));
    });
}
