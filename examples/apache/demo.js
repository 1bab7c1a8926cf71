import { promisify } from 'node:util';
import thrift from 'thrift';
import { apacheService } from 'thriftkeeper/apache';
import { closeClient, getBalancedClient } from 'thriftkeeper/client';
import { implement, startServer } from 'thriftkeeper/server';
import BankModule from './gen-nodejs/Bank.js';
import types from './gen-nodejs/bank_types.js';
import handlers from './handlers.cjs';

// The embedded registry lives in this process. A fleet gives ZooKeeper's address here.
const registry = 'memory:demo';
const Bank = apacheService('Bank', BankModule);

const services = [implement(Bank, handlers)];
const server = await startServer({ registry, services, host: '127.0.0.1' });

const bank = await getBalancedClient(Bank, { registry });
await bank.deposit('savings', 50);
console.log(`Thriftkeeper client: the balance is ${await bank.balance('savings')}`);
try {
  await bank.balance('closed');
} catch (error) {
  if (!(error instanceof types.NoSuchAccount)) throw error;
  console.log(`Thriftkeeper client: ${error.name} for "${error.account}"`);
}
await closeClient(bank);

// A caller that has not moved yet notices nothing.
const connection = thrift.createConnection('127.0.0.1', server.port, {});
const stock = thrift.createClient(BankModule, connection);
const balance = await promisify(stock.balance).call(stock, 'savings');
console.log(`Apache's client: the balance is ${balance}`);
connection.end();

await server.close();
