import { checkOptions, strictOptions } from '#support';
import { withSettings } from '#settings';
import { Engine } from './lifecycle/engine.js';
import {
  SERVER_SETTINGS,
  servicesRule,
  settingRules,
  type ServerOptions,
} from './config/options.js';
import { runServer, type Server } from './lifecycle/run-server.js';

const rules = strictOptions({ services: servicesRule, ...settingRules });
const names = Object.fromEntries(SERVER_SETTINGS.map((name) => [name, name]));

/** Resolves once the server listens and is registered. It installs nothing global. */
export function startServer(options: ServerOptions): Promise<Server> {
  const use = { caller: 'startServer', names, local: options?.registry === false };
  return withSettings(options, use, start);
}

async function start(options: ServerOptions): Promise<Server> {
  const { services, ...settings } = checkOptions('startServer', rules, options);
  return runServer(settings, new Engine(settings, () => Promise.resolve(services)), {
    workers: 1,
    ownsProcess: false,
  });
}
