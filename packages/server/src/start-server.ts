import { checkOptions, strictOptions } from '#support';
import { withSettings } from '#settings';
import { Engine } from './lifecycle/engine.js';
import {
  checkConflicts,
  settingNamesFor,
  servicesRule,
  settingRules,
  type ServerOptions,
} from './config/options.js';
import { runServer, type Server } from './lifecycle/run-server.js';

const rules = strictOptions({ services: servicesRule, ...settingRules });

/** Resolves once the server listens and is registered. It installs nothing global. */
export async function startServer(options: ServerOptions): Promise<Server> {
  const given: Partial<ServerOptions> = options ?? {};
  checkConflicts('startServer', given);
  const names = Object.fromEntries(settingNamesFor(given).map((name) => [name, name]));
  const local = given.registry === false || given.path !== undefined;
  const use = { caller: 'startServer', names, local };
  return withSettings(options, use, start);
}

async function start(options: ServerOptions): Promise<Server> {
  const { services, ...settings } = checkOptions('startServer', rules, options);
  return runServer(settings, new Engine(settings, () => Promise.resolve(services)), {
    workers: 1,
    ownsProcess: false,
  });
}
