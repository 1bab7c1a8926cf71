import assert from 'node:assert/strict';
import { compareIdl, compileText, compileVersions } from '../dist/internal.js';
import { scratchProject } from './generated-code.js';

const lines = (changes) => changes.map(({ path, message }) => `${path}: ${message}`);

describe('comparing two versions of IDL', () => {
  const { at, write } = scratchProject();
  const compare = (before, after, ...includeDirs) => {
    const folders = includeDirs.map((dir) => at(dir));
    return lines(compareIdl(...compileVersions(at(before), at(after), { includeDirs: folders })));
  };
  const user = (type) => `struct User { 1: ${type} id }`;
  const widened = ['User.id: the type changed from i32 to i64'];

  it('follows a file when another takes its name', () => {
    for (const side of ['one', 'two', 'edited']) {
      write(`${side}/v1/user.thrift`, user(side === 'edited' ? 'i64' : 'i32'));
      if (side !== 'one') write(`${side}/v2/user.thrift`, user('string'));
    }
    assert.deepEqual(compare('one', 'two'), []);
    assert.deepEqual(compare('one', 'edited'), widened);
  });

  it('gives each version its own copy of an include folder', () => {
    write('outside/base.thrift', 'service Base {}');
    for (const [side, type] of Object.entries({ old: 'i32', new: 'i64' })) {
      write(`${side}/common/types.thrift`, user(type));
      write(
        `${side}/api/users.thrift`,
        `include "base.thrift" include "common/types.thrift"
        service Users extends base.Base { types.User get() }`,
      );
    }
    for (const input of ['', '/api', '/api/users.thrift']) {
      for (const dirs of [['new'], ['old'], ['old', 'new']]) {
        assert.deepEqual(compare(`old${input}`, `new${input}`, ...dirs, 'outside'), widened);
      }
    }
  });

  it('says why it cannot read what is not a file', () => {
    assert.throws(() => compileVersions('/dev/null', '/dev/null'), /is a pipe or a device/);
  });

  it('follows a method into a base service', () => {
    const before = compileText('service S { void ping() i32 count() }');
    const after = compileText('service B { void ping() i64 count() } service S extends B {}');
    assert.deepEqual(lines(compareIdl(before, after)), [
      'S.count: the result changed from i32 to i64',
    ]);
  });
});
