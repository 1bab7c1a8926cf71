import { hostname } from 'node:os';
import { z } from 'zod';
import { optionRules } from '#support';
import { accessRules, paths, type AccessOptions } from '#store';
import { folderRule } from '#discovery';

export interface MemberOptions extends AccessOptions {
  /** How others see this process. Default `hostname:pid`, which leads a person to it. */
  readonly id?: string;
  /** Takes `registry`, and an election's `root`, from where `bootstrap` does. Default `false`. */
  readonly settings?: boolean;
}

export interface RootOptions {
  /** The folder that holds elections by name. Default `/thriftkeeper/elections`. */
  readonly root?: string;
}

/** Far more than a name needs, and small enough for a path even when every byte is escaped. */
export const nameRule = optionRules.name.max(256);

export const memberRules = {
  ...accessRules,
  settings: z.boolean().optional(),
  id: nameRule.default(() => `${hostname()}:${process.pid}`),
};

export const rootRules = { root: folderRule.default(paths.elections) };
