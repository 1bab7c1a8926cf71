// JSON over HTTP, with response schemas and a kept-alive connection for each caller.
import Fastify from 'fastify';
import { Pool } from 'undici';
import { handlersFor, makeUsers } from '../work.js';

const [integer, string] = [{ type: 'integer' }, { type: 'string' }];
const user = {
  type: 'object',
  properties: {
    id: integer,
    username: string,
    email: string,
    createdAt: integer,
    active: { type: 'boolean' },
    score: { type: 'number' },
    tags: { type: 'array', items: string },
  },
};
const returning = (schema) => ({ schema: { response: { 200: schema } } });
const BYTES = 'application/octet-stream';

export async function serve() {
  const { getUser, listUsers } = handlersFor(makeUsers(Number));
  const app = Fastify({ bodyLimit: 2 ** 22 });
  app.addContentTypeParser(BYTES, { parseAs: 'buffer' }, (request, body, done) => done(null, body));
  app.get('/user/:id', returning(user), ({ params }) => getUser(Number(params.id)));
  app.get('/users/:count', returning({ type: 'array', items: user }), ({ params }) =>
    listUsers(Number(params.count)),
  );
  app.post('/echo', ({ body }) => body);
  await app.listen({ host: '127.0.0.1', port: 0 });
  return app.server.address().port;
}

export function connect({ port }) {
  const pool = new Pool(`http://127.0.0.1:${port}`, { connections: 64 });
  const get = async (path) => (await pool.request({ method: 'GET', path })).body.json();
  return {
    getUser: (id) => get(`/user/${id}`),
    listUsers: (count) => get(`/users/${count}`),
    async echo(body) {
      const reply = await pool.request({
        method: 'POST',
        path: '/echo',
        body,
        headers: { 'content-type': BYTES },
      });
      return Buffer.from(await reply.body.arrayBuffer());
    },
  };
}
