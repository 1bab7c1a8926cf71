import validRange from 'semver/ranges/valid.js';
import { z } from 'zod';
import { optionRules } from '#support';
import { commandText, paths, type Document } from '#store';
import { keyHashRule, secretKeyRule } from './key-hash.js';

/** The old key and the new one, during a rotation. */
export const MAX_KEYS = 2;

export const versionRangeRule = z
  .string()
  .trim()
  .min(1)
  .max(256, 'a version range has at most 256 characters')
  .refine(
    (range) => validRange(range) !== null,
    'expected a version range, such as "^2.0.0" or "1.x"',
  );

export const splitRule = z.record(z.string(), z.number().min(0).max(100)).check((context) => {
  const complain = (message: string): unknown =>
    context.issues.push({ code: 'custom', input: context.value, message });
  for (const range of Object.keys(context.value)) {
    if (!versionRangeRule.safeParse(range).success) complain(`"${range}" is not a version range`);
  }
  const total = Object.values(context.value).reduce((sum, percent) => sum + percent, 0);
  if (Math.abs(total - 100) > 1e-6) complain(`the percentages add up to ${total}, not 100`);
});

export const quotaFields = {
  calls: z.int().nonnegative(),
  windowMs: optionRules.milliseconds.optional(),
};
export const keyModeRule = z.enum(['enforce', 'report']);
export const weightRule = z.number().min(0).max(1_000_000);

const routingRule = z.object({
  split: splitRule.optional(),
  instances: z
    .record(
      z.string(),
      z.object({ weight: weightRule.optional(), enabled: z.boolean().optional() }),
    )
    .optional(),
});

const serviceRule = routingRule.extend({
  quota: z.object(quotaFields).optional(),
  // Absent says nothing, and leaves the keys in force as they are. Only `[]` lifts them.
  keys: z.array(keyHashRule).max(MAX_KEYS).optional(),
  keyMode: keyModeRule.optional(),
});

const appRule = z.object({ quotaWindowMs: optionRules.milliseconds.optional() });

const referenceRule = z.object({
  // As with a service's keys, only `null` lifts it.
  secretKey: secretKeyRule.nullable().optional(),
  version: versionRangeRule.optional(),
  timeoutMs: optionRules.milliseconds.optional(),
  methods: z
    .record(z.string(), z.object({ timeoutMs: optionRules.milliseconds.optional() }))
    .optional(),
  split: splitRule.optional(),
});

export type StoredRouting = z.infer<typeof routingRule>;
export type StoredServicePolicy = z.infer<typeof serviceRule>;
export type StoredAppPolicy = z.infer<typeof appRule>;
export type StoredReferencePolicy = z.infer<typeof referenceRule>;

export interface PolicyDocument<T> extends Document<T> {
  /** The fields that this release knows, which a reset clears. */
  readonly known: readonly string[];
  /** The field that holds a key, and the value that says "no key". */
  readonly key?: { readonly field: string; readonly lifted: unknown };
  /** The command that clears it. */
  readonly reset: string;
  /** A public copy of part of this policy, to refresh after each write. */
  readonly routing?: Document<StoredRouting>;
}

function advice(target: Parameters<typeof commandText>[1]): { reset: string; remedy: string } {
  const reset = commandText('policy reset', target);
  return { reset, remedy: `Correct it, or clear it with: ${reset}` };
}

export function routingDocument(group: string, service: string): PolicyDocument<StoredRouting> {
  return {
    path: paths.serviceRouting(group, service),
    title: `the routing of service "${service}" in group "${group}"`,
    rule: routingRule,
    known: Object.keys(routingRule.shape),
    secret: false,
    ...advice({ group, service }),
  };
}

/** Secret, because the hash of a short key can be guessed offline. */
export function servicePolicyDocument(
  group: string,
  service: string,
): PolicyDocument<StoredServicePolicy> {
  return {
    path: paths.servicePolicy(group, service),
    title: `the policy of service "${service}" in group "${group}"`,
    rule: serviceRule,
    known: Object.keys(serviceRule.shape),
    key: { field: 'keys', lifted: [] },
    routing: routingDocument(group, service),
    secret: true,
    ...advice({ group, service }),
  };
}

export function appPolicyDocument(group: string, app: string): PolicyDocument<StoredAppPolicy> {
  return {
    path: paths.appPolicy(group, app),
    title: `the policy of application "${app}" in group "${group}"`,
    rule: appRule,
    known: Object.keys(appRule.shape),
    secret: false,
    ...advice({ group, app }),
  };
}

export function referencePolicyDocument(
  group: string,
  app: string,
  service: string,
): PolicyDocument<StoredReferencePolicy> {
  return {
    path: paths.reference(group, app, service),
    title: `the policy of the reference from "${app}" to "${service}" in group "${group}"`,
    rule: referenceRule,
    known: Object.keys(referenceRule.shape),
    key: { field: 'secretKey', lifted: null },
    secret: true,
    ...advice({ group, app, service }),
  };
}
