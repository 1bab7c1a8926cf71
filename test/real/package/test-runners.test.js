import assert from 'node:assert/strict';
import { sharedZooKeeper } from '../../kit/index.js';
import { fixture, projectWithTools } from './installed.js';

const IMPORTS = {
  'thriftkeeper/client': 'closeClient, getBalancedClient, RpcError',
  'thriftkeeper/server': 'implement, startServer',
  './gen/user.js': 'UserNotFound, UserService',
};
const testFile = (line) =>
  [...Object.entries(IMPORTS).map(([from, names]) => line(names, from)), fixture('job.js')].join(
    '\n',
  );

const required = testFile((names, from) => `const { ${names} } = require('${from}');`);
const imported = testFile((names, from) => `import { ${names} } from '${from}';`);

describe('a test runner with no configuration', function () {
  this.timeout(300_000);

  async function assertPasses(spec, type, text, ...args) {
    const [name] = spec.split('@');
    const project = await projectWithTools(spec);
    const folder = await project.folder('app', { type }, { 'users.test.js': text });
    const env = { THRIFTKEEPER_REGISTRY: (await sharedZooKeeper()).address };
    const output = await folder.run(`../node_modules/.bin/${name}`, args, env);
    const { numPassedTests, success } = JSON.parse(output.slice(output.indexOf('{"num')));
    assert.deepEqual({ numPassedTests, success }, { numPassedTests: 2, success: true });
  }

  for (const spec of ['jest@29', 'jest@30']) {
    it(`serves and calls: ${spec}`, () => assertPasses(spec, undefined, required, '--json'));
  }

  it('serves and calls: vitest@4', () => {
    const text = `import { expect, test } from 'vitest';\n${imported}`;
    return assertPasses('vitest@4', 'module', text, 'run', '--reporter=json', '--silent');
  });
});
