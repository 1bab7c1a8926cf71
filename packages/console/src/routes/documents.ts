import { Hono, type Context } from 'hono';
import { z } from 'zod';
import { ConflictError, InvalidDocumentError, type Editable } from '#store';
import { checkRole, requireRole } from '../http/require-login.js';
import type { Stored } from '../api/types.js';
import { bodyOf, checkingInput, queryOf, refuse } from '../http/failures.js';
import type { Env, Parts } from '../http/parts.js';
import { inGroup, nameRule, ofService } from './names.js';

interface Target {
  readonly group: string;
  readonly title: string;
  /** It checks a change itself. */
  readonly document: Editable<unknown, never>;
}

const KEY_FIELDS = ['secretKey', 'addSecretKey'];

const updateRequest = z.object({ revision: z.string(), change: z.unknown() });
const resetRequest = z.object({ revision: z.string().optional() });
const ofApp = inGroup.extend({ app: nameRule });

const quoted = (name: string): string => JSON.stringify(name);

/** A change as it may be logged. Configuration, the one that is text, can hold secrets anywhere. */
function describe(change: unknown): string | undefined {
  if (typeof change === 'string') return undefined;
  return JSON.stringify(change, (field, value: unknown) =>
    KEY_FIELDS.includes(field) && value !== null ? '(hidden)' : value,
  );
}

function read(document: Target['document']): Promise<Stored<unknown>> {
  return document.read().catch((error: unknown) => {
    if (error instanceof InvalidDocumentError) return { invalid: error.message };
    throw error;
  });
}

/** Policies and configuration. Every write names the revision that its editor saw. */
export function documentRoutes({ governance, audit, lease }: Parts): Hono<Env> {
  function targetOf(c: Context<Env>): Target {
    switch (c.req.param('kind')) {
      case 'service': {
        const of = queryOf(c, ofService);
        const title = `the policy of service ${quoted(of.service)}`;
        return { group: of.group, title, document: governance.servicePolicy(of) };
      }
      case 'app': {
        const of = queryOf(c, ofApp);
        const title = `the policy of application ${quoted(of.app)}`;
        return { group: of.group, title, document: governance.appPolicy(of) };
      }
      case 'reference': {
        const of = queryOf(c, ofApp.extend(ofService.shape));
        const title = `the policy of calls from ${quoted(of.app)} to ${quoted(of.service)}`;
        return { group: of.group, title, document: governance.referencePolicy(of) };
      }
      case 'configuration': {
        // Even to read it, since it can hold secrets.
        checkRole(c.var.user, 'operator');
        const of = queryOf(c, ofApp.partial({ app: true }));
        const whose = of.app ? `application ${quoted(of.app)}` : `group ${quoted(of.group)}`;
        const title = `the configuration of ${whose}`;
        return { group: of.group, title, document: governance.configuration(of) };
      }
      default:
        return refuse(404, 'The kinds are service, app, reference and configuration.');
    }
  }

  const operator = requireRole('operator');
  return new Hono<Env>()
    .get('/:kind', async (c) => c.json<object>(await read(targetOf(c).document)))

    .patch('/:kind', operator, async (c) => {
      const { group, title: target, document } = targetOf(c);
      const { revision, change } = await bodyOf(c, updateRequest);
      const user = c.var.user.name;
      const deed = { user, action: 'changed', target, group, detail: describe(change) } as const;
      const update = () => checkingInput(() => document.update(change as never, { revision }));
      return c.json<object>(await audit.recording(lease.store, deed, update));
    })

    .delete('/:kind', operator, async (c) => {
      const { group, title: target, document } = targetOf(c);
      const { revision } = await bodyOf(c, resetRequest);
      // An invalid document cannot be read, so it alone has no revision to name.
      if (revision === undefined && !('invalid' in (await read(document)))) {
        throw new ConflictError(`Read ${target} first, and name its revision.`);
      }
      const deed = { user: c.var.user.name, action: 'reset', target, group } as const;
      const reset = () => document.reset({ revision });
      return c.json<object>(await audit.recording(lease.store, deed, reset));
    });
}
