import { z } from 'zod';

/** A group, service or application, as long as the registry allows. */
export const nameRule = z.string().min(1).max(256);
export const inGroup = z.object({ group: nameRule.default('default') });
export const ofService = inGroup.extend({ service: nameRule });
