// The limit of a gateway: a client that answers from its own memory.
import { handlersFor, makeUsers } from '../work.js';

export const serve = () => 0;
export const connect = () => handlersFor(makeUsers(BigInt));
