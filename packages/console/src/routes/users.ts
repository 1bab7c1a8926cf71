import { Hono, type Context } from 'hono';
import { z } from 'zod';
import { ROLES } from '#governance';
import { requireRole } from '../http/require-login.js';
import type { AuditEntry } from '../api/types.js';
import { bodyOf, checkingInput, refuse } from '../http/failures.js';
import type { Env, Parts } from '../http/parts.js';
import { nameRule } from './names.js';

const addRequest = z.object({ name: nameRule, password: z.string(), role: z.enum(ROLES) });
const removeRequest = z.object({ name: nameRule, revision: z.string() });
const updateRequest = addRequest.partial().extend(removeRequest.shape);

export function userRoutes({ governance: { users }, audit, lease }: Parts): Hono<Env> {
  async function write(
    c: Context<Env>,
    { action, name, detail }: Pick<AuditEntry, 'action' | 'detail'> & { name: string },
    work: () => Promise<unknown>,
  ): Promise<Response> {
    const target = `the user ${JSON.stringify(name)}`;
    const deed = { user: c.var.user.name, action, target, detail };
    await audit.recording(lease.store, deed, () => checkingInput(work));
    return c.json({});
  }

  /** So that the last admin cannot lock everybody out. */
  function protectSelf(c: Context<Env>, name: string): void {
    if (name !== c.var.user.name) return;
    refuse(400, 'You cannot remove or demote yourself. Another admin can.');
  }

  return new Hono<Env>()
    .use(requireRole('admin'))
    .get('/', async (c) => c.json(await users.list()))

    .post('/', async (c) => {
      const { name, ...user } = await bodyOf(c, addRequest);
      const detail = `role ${user.role}`;
      return write(c, { action: 'added', name, detail }, () => users.add(name, user));
    })

    .patch('/', async (c) => {
      const { name, revision, ...change } = await bodyOf(c, updateRequest);
      const { role, password } = change;
      if (role !== undefined && role !== 'admin') protectSelf(c, name);
      const detail = [role && `role ${role}`, password && 'new password']
        .filter(Boolean)
        .join(', ');
      return write(c, { action: 'changed', name, detail }, () =>
        users.update(name, change, { revision }),
      );
    })

    .delete('/', async (c) => {
      const { name, revision } = await bodyOf(c, removeRequest);
      protectSelf(c, name);
      return write(c, { action: 'removed', name }, () => users.remove(name, { revision }));
    });
}
