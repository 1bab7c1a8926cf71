import assert from 'node:assert/strict';
import { Refused } from '../../gen-nodejs/lab.js';
import { serveLab } from '../kit/lab.js';
import { commandLine } from './command-line.js';

describe('call --session', () => {
  async function served() {
    const echoed = [];
    const { address } = await serveLab({
      handlers: {
        whoami: ({ peer }) => String(peer.port),
        echo: (text) => (echoed.push(text), text === 'no' ? Promise.reject(new Refused({})) : text),
      },
    });
    const line = `call Lab --session --idl idl/lab.thrift --address ${address}`;
    return { echoed, line, cli: commandLine('memory:unused') };
  }

  it('makes the calls of its input on one connection, with earlier results as arguments', async () => {
    const { cli, line } = await served();
    const quoted = JSON.stringify('{"$result": "1"}');
    const input = `\ufeffwhoami\r\n\r\n# again\r\nwhoami {}\necho[{ "$result": "1" }]\necho {"text": ${quoted}}`;
    const [first, ...rest] = (await cli.text(line, { input })).trim().split('\n');
    assert.deepEqual(rest, [first, first, quoted]);
  });

  it('stops at the first call that fails, and at a result that is not there', async () => {
    const { cli, line, echoed } = await served();
    await Promise.all([
      cli.fails(line, 1, /Lab.echo threw Refused/, { input: 'echo ["no"]\necho ["later"]\n' }),
      cli.fails(line, 1, /that result has no "id"/, {
        input: 'whoami\necho [{"$result": "1.id"}]',
      }),
    ]);
    assert.deepEqual(echoed, ['no']);
  });
});
