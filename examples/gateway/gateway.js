import Fastify from 'fastify';
import { RpcError } from 'thriftkeeper/interface';
import {
  argumentsFromJson,
  fromJson,
  httpStatusOf,
  resultToJson,
  toJson,
} from 'thriftkeeper/values';
import { Order, OrderNotFound, Orders } from './idl.js';

/** An HTTP front for `orders`, a client of the service. */
export function gateway(orders, options) {
  const app = Fastify(options);

  app.get('/orders/:id', async (request) => {
    const args = argumentsFromJson(Orders, 'getOrder', request.params);
    return resultToJson(Orders, 'getOrder', await orders.getOrder(...args));
  });

  app.post('/orders', async (request, reply) => {
    const placed = await orders.placeOrder(fromJson(Order, request.body));
    return reply.code(201).send(toJson(Order, placed));
  });

  app.setErrorHandler((error, request, reply) => {
    // Fastify's own errors, such as for a body that is not JSON, bring their status.
    const status = error.statusCode ?? httpStatusOf(error);
    reply.code(status);
    if (error instanceof OrderNotFound)
      return { error: error.name, ...toJson(OrderNotFound, error) };
    if (status < 500) return { error: error.code, message: error.message };
    // These messages name hosts and the registry, which are not for the public.
    request.log.error(error);
    return { error: error instanceof RpcError ? error.code : 'INTERNAL' };
  });

  return app;
}
