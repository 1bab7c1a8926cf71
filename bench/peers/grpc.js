import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import grpc from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { handlersFor, makeUsers } from '../work.js';

const proto = fileURLToPath(new URL('bench.proto', import.meta.url));
const { Bench } = grpc.loadPackageDefinition(loadSync(proto, { defaults: true }));
const OPTIONS = {
  'grpc.enable_channelz': 0,
  'grpc.enable_retries': 0,
  'grpc.enable_http_proxy': 0,
};

export function serve() {
  const { getUser, listUsers } = handlersFor(makeUsers(Number));
  const server = new grpc.Server(OPTIONS);
  server.addService(Bench.service, {
    getUser: ({ request }, done) => done(null, getUser(request.value)),
    listUsers: ({ request }, done) => done(null, { value: listUsers(request.value) }),
    echo: ({ request }, done) => done(null, request),
  });
  return promisify(server.bindAsync).call(
    server,
    '127.0.0.1:0',
    grpc.ServerCredentials.createInsecure(),
  );
}

export function connect({ port }) {
  const client = new Bench(`127.0.0.1:${port}`, grpc.credentials.createInsecure(), OPTIONS);
  const method = (name, unwrap) => (value) =>
    new Promise((resolve, reject) =>
      client[name]({ value }, (error, reply) =>
        error ? reject(error) : resolve(unwrap ? reply.value : reply),
      ),
    );
  return {
    getUser: method('getUser', false),
    listUsers: method('listUsers', true),
    echo: method('echo', true),
  };
}
