import { implement } from 'thriftkeeper/server';
import { UserNotFound, UserService } from './gen-nodejs/user.js';

const usernames = new Map([
  [1, 'alice'],
  [2, 'bob'],
]);

export const userService = implement(UserService, {
  // A handler takes the IDL's arguments, then a context. It may be async.
  getUser(id) {
    if (!usernames.has(id)) throw new UserNotFound({ id });
    return { id, username: usernames.get(id) };
  },
});
