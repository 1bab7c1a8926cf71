import { bootstrap, implement } from 'thriftkeeper/server';
import { UserNotFound, UserService } from 'user-service-interface';

const usernames = new Map([
  [1, 'alice'],
  [2, 'bob'],
  [3, 'carol'],
]);

// It listens on a free port, and registers at THRIFTKEEPER_REGISTRY, or else at 127.0.0.1:2181.
// On Ctrl-C or SIGTERM it leaves the registry, finishes its calls and exits.
const server = await bootstrap({
  services: [
    implement(UserService, {
      getUser(id) {
        console.log(`getUser(${id})`);
        if (!usernames.has(id)) throw new UserNotFound({ id });
        return { id, username: usernames.get(id) };
      },
    }),
  ],
});
console.log(`UserService is ready on port ${server.port}.`);
