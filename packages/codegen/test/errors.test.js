import assert from 'node:assert/strict';
import { defineModule, RpcError } from 'thriftkeeper/interface';
import { loadIdlText } from '../dist/internal.js';

/** The exception of `text`, as a module with the id `file` would have it. */
function declared(file, text) {
  const { module, key, name } = loadIdlText(text).NotFound;
  const types = { [`${file}.${name}`]: module.schema.types[key] };
  return defineModule({ format: 1, types, services: {} }).exception(`${file}.${name}`);
}

describe('a declared exception', () => {
  const ONE_FIELD = 'exception NotFound { 1: i64 id }';
  const TWO_FIELDS = 'exception NotFound { 1: i64 id, 2: string kind }';

  it('is recognised by another generated copy of its file, also of another version', () => {
    const NotFound = declared('common', ONE_FIELD);
    for (const Other of [
      declared('common', ONE_FIELD),
      declared('common', TWO_FIELDS),
      declared('shared/common', ONE_FIELD),
    ]) {
      assert.ok(new Other() instanceof NotFound && new NotFound() instanceof Other);
    }
  });

  it('is not confused with a namesake, a subclass or a value that is no error', () => {
    const NotFound = declared('shared/common', ONE_FIELD);
    for (const Other of [
      declared('billing/common', ONE_FIELD),
      declared('users', ONE_FIELD),
      declared('common', TWO_FIELDS),
      declared('shared/common', 'exception NotFound { 1: string id }'),
    ]) {
      assert.ok(!(new Other() instanceof NotFound || new NotFound() instanceof Other));
    }
    class UserNotFound extends NotFound {}
    assert.ok(new UserNotFound() instanceof NotFound);
    assert.ok(!(new NotFound() instanceof UserNotFound));
    assert.ok(
      [null, undefined, 1, 'a', { name: 'NotFound' }].every((v) => !(v instanceof NotFound)),
    );
  });

  it('keeps its cause', () => {
    const [NotFound, cause] = [declared('a', ONE_FIELD), new Error('no row')];
    assert.equal(new NotFound({ id: 1n }, { cause }).cause, cause);
    assert.equal(new NotFound({ id: 1n, cause }).cause, cause);
    assert.ok(!('cause' in new NotFound({ id: 1n })));
  });

  it('is written whole by JSON.stringify', () => {
    const { E, Odd } = loadIdlText(`struct At { 1: i64 line } exception Odd { 1: string toJSON }
      exception E { 1: string message, 2: i64 id, 3: set<i64> ids, 4: map<i64, At> at, 5: map<At, i32> by }`);
    const at = { line: 2n };
    const fields = {
      id: 2n ** 62n,
      ids: new Set([1n]),
      at: new Map([[1n, at]]),
      by: new Map([[at, 3]]),
    };
    assert.deepEqual(JSON.parse(JSON.stringify(new E({ message: 'no', ...fields }))), {
      message: 'no',
      id: '4611686018427387904',
      ids: ['1'],
      at: { 1: { line: '2' } },
      by: [[{ line: '2' }, 3]],
    });
    assert.equal(new Odd().toJSON, undefined);
  });
});

describe('an RpcError', () => {
  it('keeps its message in JSON, and leaves out its cause', () => {
    const error = new RpcError('PERMISSION_DENIED', 'Not yours.', { method: 'f', cause: 1n });
    assert.deepEqual(JSON.parse(JSON.stringify(error)), {
      name: 'RpcError',
      message: 'Not yours.',
      code: 'PERMISSION_DENIED',
      method: 'f',
      executed: 'maybe',
    });
  });

  it('is recognised by another copy of its module', async () => {
    const copy = await import('../../interface/dist/rpc-error.js?copy');
    assert.notEqual(copy.RpcError, RpcError);
    assert.ok(new copy.RpcError('CLOSED') instanceof RpcError);
    assert.ok(new RpcError('CLOSED') instanceof copy.RpcError);
  });
});
