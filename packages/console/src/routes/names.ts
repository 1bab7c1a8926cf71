import { z } from 'zod';

/** A group, service or application, as long as the registry allows. */
export const nameRule = z
  .string('a name is needed')
  .min(1, 'a name is needed')
  .max(256, 'a name has at most 256 characters');
export const inGroup = z.object({ group: nameRule.default('default') });
export const ofService = inGroup.extend({ service: nameRule });
