import thrift from 'thrift';
import { makeOrders } from '../work.js';
import { listen, load } from './thrift.js';

export { connect } from './thrift.js';

export function serve(options) {
  const { Order } = load(options.generated, 'orders_types');
  const orders = makeOrders((value) => new thrift.Int64(value), Object.fromEntries).map(
    (order) => new Order(order),
  );
  return listen(options, { listOrders: (count) => orders.slice(0, count) });
}
