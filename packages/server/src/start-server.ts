import { checkOptions, strictOptions } from '#support';
import { withSettings } from '#settings';
import { flattenAdmin, nestAdmin } from './config/admin-settings.js';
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
  checkOptions('startServer', rules, options);
  checkConflicts('startServer', options);
  const names = Object.fromEntries(settingNamesFor(options).map((name) => [name, name]));
  const local = options.registry === false || options.path !== undefined;
  const use = { caller: 'startServer', names, local };
  return withSettings(flattenAdmin(options), use, (filled) => start(nestAdmin(filled)));
}

async function start(options: ServerOptions): Promise<Server> {
  const { services, ...settings } = checkOptions('startServer', rules, options);
  return runServer(settings, new Engine(settings, () => Promise.resolve(services)), {
    workers: 1,
    ownsProcess: false,
  });
}
