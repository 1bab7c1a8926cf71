// Code from Apache's compiler, run on this framework.
import { createRequire } from 'node:module';
import { apacheService } from 'thriftkeeper/apache';
import { getBalancedClient } from 'thriftkeeper/client';
import { implement, startServer } from 'thriftkeeper/server';
import { stockHandlers } from './thrift.js';

const load = (generated) => apacheService('Bench', createRequire(`${generated}/`)('./Bench.js'));

export async function serve({ registry, generated }) {
  const services = [implement(load(generated), stockHandlers(generated))];
  return (await startServer({ registry, services })).port;
}

export const connect = ({ registry, generated }) =>
  getBalancedClient(load(generated), { registry });
