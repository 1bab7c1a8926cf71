// Runs SQL statements in one session of HiveServer2 or Spark's Thrift server, and prints their rows.
import { inspect, parseArgs } from 'node:util';
import { closeClient, getBalancedClient } from 'thriftkeeper/client';
import { openHive, TCLIService } from './hive.js';

const { values, positionals: statements } = parseArgs({
  allowPositionals: true,
  options: {
    address: { type: 'string', default: '127.0.0.1:10000' },
    mode: { type: 'string', default: 'sasl' },
    user: { type: 'string', default: 'anonymous' },
  },
});

const sasl = { username: values.user, password: process.env.HIVE_PASSWORD || 'anonymous' };
const MODES = new Map([
  ['sasl', { sasl }],
  ['nosasl', {}],
  ['http', { sasl, transport: 'http', http: { path: '/cliservice' } }],
]);

if (statements.length === 0 || !MODES.has(values.mode)) {
  console.error(
    'Usage: main.js [--address HOST:PORT] [--mode sasl|nosasl|http] [--user NAME] SQL...',
  );
  process.exit(2);
}

const client = await getBalancedClient(TCLIService, {
  addresses: [values.address],
  // A statement's call lasts as long as the statement runs.
  timeoutMs: 300_000,
  ...MODES.get(values.mode),
});
try {
  const hive = await openHive(client, values.user);
  try {
    for (const sql of statements) {
      for await (const row of hive.query(sql)) console.log(inspect(row, { breakLength: Infinity }));
    }
  } finally {
    await hive.close();
  }
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  await closeClient(client);
}
