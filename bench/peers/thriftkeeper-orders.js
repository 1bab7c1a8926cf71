import { getBalancedClient } from 'thriftkeeper/client';
import { loadIdl } from 'thriftkeeper/codegen';
import { bootstrap, implement } from 'thriftkeeper/server';
import { makeOrders } from '../work.js';

const { Orders } = loadIdl(new URL('orders.thrift', import.meta.url));

export async function serve({ registry }) {
  const orders = makeOrders(BigInt, (entries) => new Map(entries));
  const services = [implement(Orders, { listOrders: (count) => orders.slice(0, count) })];
  return (await bootstrap({ registry, services })).port;
}

export const connect = ({ registry }) => getBalancedClient(Orders, { registry });
