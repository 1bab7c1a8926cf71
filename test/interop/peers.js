// Drives one of Apache's libraries, in one process. A peer reads commands, one on each line:
//
//   TAG serve TRANSPORT PROTOCOL MULTIPLEXED LINK PLACE  ->  TAG ok PLACE
//   TAG call  TRANSPORT PROTOCOL MULTIPLEXED LINK PLACE  ->  TAG ok sent=FIELDS received=FIELDS
//
// PLACE is a port, 0 for any, or the path of a Unix socket. FIELDS are those of the sample that came
// out wrong. Any other mistake gives `TAG failed WHY`.
//
// A peer is given a folder with its key (peer.key, peer.pem) and our certificate (ours.pem). Over
// HTTP it serves and calls /rpc, and sends a deadline, a key, its application and one metadata entry.
import { fromRoot } from '../kit/index.js';

export const IDL = fromRoot('test/interop/exchange.thrift');

export function driving(child) {
  let commands = 0;
  async function ask(command, { transport, protocol, multiplexed, link }, place) {
    const tag = `#${++commands}`;
    child.writeLine([tag, command, transport, protocol, multiplexed, link, place].join(' '));
    const reply = new RegExp(`^${tag} (ok|failed) (.*)`);
    const [, status, answer] = await child.waitForLine(reply, { timeoutMs: 25_000 });
    if (status === 'failed') throw new Error(`The peer says: ${answer}`);
    return answer;
  }
  return {
    serve: (dialect, place = 0) => ask('serve', dialect, place),
    async call(dialect, place) {
      const [, ...lists] = /^sent=(\S*) received=(\S*)$/.exec(await ask('call', dialect, place));
      const [sent, received] = lists.map((list) => list.split(',').filter(Boolean));
      return { wrote: sent, read: received };
    },
  };
}
