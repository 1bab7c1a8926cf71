import type { Command } from 'commander';
import { examples } from '../terminal/help-examples.js';
import { parsePort } from '../flags/parse-port.js';

const DEFAULT_PORT = 2181;
const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

async function serve(options: { port: number; dataDir?: string }): Promise<void> {
  const { launchZooKeeper } = await import('../local-zookeeper/index.js');
  const server = await launchZooKeeper(options).catch((cause: NodeJS.ErrnoException) => {
    if (cause.code !== 'EADDRINUSE') throw cause;
    throw new Error(
      `Port ${options.port} is in use, perhaps by a ZooKeeper that you can use as it is. ` +
        'To start another, choose a port with --port.',
      { cause },
    );
  });
  let asked = false;
  const stop = (): void => {
    asked = true;
    void server.stop();
  };
  for (const signal of STOP_SIGNALS) process.on(signal, stop);
  try {
    await server.ready();
    console.log(`ZooKeeper is ready at ${server.address}. Stop it with Ctrl-C.`);
    console.log(options.dataDir ? `Its data is in ${options.dataDir}.` : 'Its data ends with it.');
    if (server.port !== DEFAULT_PORT) {
      console.log(`To use it: export THRIFTKEEPER_REGISTRY=${server.address}`);
    }
    throw new Error(`ZooKeeper ended by itself.\n${await server.ended}`.trim());
  } catch (error) {
    if (!asked) throw error;
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, stop);
  }
}

export function zookeeper(program: Command): void {
  program
    .command('zookeeper')
    .description('run the installed ZooKeeper on loopback, for development')
    .option('--port <port>', 'the port to listen on, or 0 for any', parsePort, DEFAULT_PORT)
    .option('--data-dir <dir>', 'keep the data here, in place of a temporary folder')
    .addHelpText('after', examples('zookeeper', 'zookeeper --port 2182 --data-dir .zookeeper'))
    .action(serve);
}
