import assert from 'node:assert/strict';
import { fromRoot, PYTHON, run, startProgram } from '../kit/index.js';

const BIN = fromRoot('packages/cli/bin/thriftkeeper.js');
const IN_TERMINAL =
  'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))';

/** The command line, as a shell with `THRIFTKEEPER_REGISTRY` runs it. `line` is split at spaces. */
export function commandLine(registry) {
  const env = { THRIFTKEEPER_REGISTRY: registry };
  const argv = (line, more) => [BIN, ...line.split(' '), ...more];
  const cli = (line, { args = [], ...options } = {}) =>
    run(process.execPath, argv(line, args), { env, ...options });
  return Object.assign(cli, {
    start: (line) => startProgram(process.execPath, argv(line, []), { env }),
    inTerminal: (line) =>
      startProgram(PYTHON, ['-c', IN_TERMINAL, process.execPath, ...argv(line, [])], { env }),
    text: async (line, options) => (await cli(line, { ...options, check: true })).stdout,
    json: async (line, options) => JSON.parse(await cli.text(`${line} --json`, options)),
    async fails(line, code, message, options) {
      const result = await cli(line, options);
      assert.match(result.stderr, message);
      assert.equal(result.code, code);
      return result;
    },
  });
}
