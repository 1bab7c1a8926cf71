import { checkOptions, strictOptions } from '#support';
import { Engine } from './lifecycle/engine.js';
import { servicesRule, settingRules, type ServerOptions } from './config/options.js';
import { runServer, type Server } from './lifecycle/run-server.js';

const rules = strictOptions({ services: servicesRule, ...settingRules });

/** Resolves once the server listens and is registered. It installs nothing global. */
export async function startServer(options: ServerOptions): Promise<Server> {
  const { services, ...settings } = checkOptions('startServer', rules, options);
  return runServer(settings, new Engine(settings, () => Promise.resolve(services)), 1);
}
