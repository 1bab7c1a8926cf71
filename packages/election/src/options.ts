import { hostname } from 'node:os';
import type { z } from 'zod';
import { defaultLogger, optionRules, type Logger } from '#interface';
import { folderRule, paths, registryRule, type Registry } from '#registry';

export interface ReaderOptions {
  /** An address or a connection. Default: `THRIFTKEEPER_REGISTRY`, then `127.0.0.1:2181`. */
  readonly registry?: string | Registry;
  /** Default: winston, on standard error. */
  readonly logger?: Logger;
}

export interface MemberOptions extends ReaderOptions {
  /** How others see this process. Default `hostname:pid`, which leads a person to it. */
  readonly id?: string;
}

export interface RootOptions {
  /** The folder that holds elections by name. Default `/thriftkeeper/elections`. */
  readonly root?: string;
  /** The same as `root`, under the name that it has in loaded settings. */
  readonly electionRoot?: string;
}

/** Far more than a name needs, and small enough for a path even when every byte is escaped. */
export const nameRule = optionRules.name.max(256);

export const readerRules = {
  registry: registryRule.optional(),
  logger: optionRules.logger.default(() => defaultLogger),
};

export const memberRules = {
  ...readerRules,
  id: nameRule.default(() => `${hostname()}:${process.pid}`),
};

export const rootRules = { root: folderRule.optional(), electionRoot: folderRule.optional() };

export function rootOf({ root, electionRoot }: z.infer<z.ZodObject<typeof rootRules>>): string {
  return root ?? electionRoot ?? paths.elections;
}
