import { RpcError } from 'thriftkeeper/interface';
import { implement } from 'thriftkeeper/server';
import { OrderNotFound, Orders } from './idl.js';

/** The Thrift service behind the gateway. Its ids are too long for a JavaScript number. */
export function orderService() {
  const orders = new Map();
  let lastId = 2n ** 60n;
  return implement(Orders, {
    getOrder(id) {
      if (!orders.has(id)) throw new OrderNotFound({ id });
      return orders.get(id);
    },
    placeOrder(order) {
      if (order.items.size === 0) throw new RpcError('INVALID_ARGUMENT', 'An order needs an item.');
      const id = ++lastId;
      orders.set(id, { ...order, id });
      return orders.get(id);
    },
  });
}
