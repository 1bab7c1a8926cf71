// Closes a store at each moment at which the client library would throw or leak.
import { setTimeout as delay } from 'node:timers/promises';
import { parseConnectString } from '../../packages/store/dist/zookeeper/connect-string.js';
import { ZooKeeperStore } from '../../packages/store/dist/zookeeper/zookeeper-store.js';
import { recordingLogger } from '../kit/recording-logger.js';

const ensemble = parseConnectString(process.argv[2]);
const timeouts = { sessionTimeoutMs: 10_000, connectTimeoutMs: 10_000 };
const open = () => new ZooKeeperStore({ ensemble, ...timeouts, logger: recordingLogger() });

await open().close();

const shaking = open();
await delay(15);
await shaking.close();

const cut = open();
cut.onState(() => {
  if (cut.state === 'connected') cut.get('/cut-me').catch(() => {});
  else if (cut.state === 'disconnected') cut.close().then(() => console.log('closed'));
});
