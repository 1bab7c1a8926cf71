import assert from 'node:assert/strict';
import fc from 'fast-check';
import { PROPERTY_TIMEOUT_MS, propertyRuns } from '../../../test/kit/property.js';
import { conversations } from './arbitraries.js';
import { codecOf, EVERY_PROTOCOL, methodOf } from './messages.js';

for (const protocol of EVERY_PROTOCOL) {
  describe(`an argument that is left out (${protocol})`, () => {
    it('is sent as its default, since a Go server would read zero', () => {
      const { encode } = methodOf(
        protocol,
        '1: i32 limit = 20, 2: list<i8> tags = [1], 3: i8 other',
      );
      const { decode } = methodOf(protocol, '1: i32 limit, 2: list<i8> tags, 3: i8 other');
      assert.deepEqual(decode(encode()), [20, [1], undefined]);
      assert.deepEqual(decode(encode(null, [])), [20, [], undefined]);
      assert.deepEqual(decode(encode(0)), [0, [1], undefined]);
    });
  });
}

describe("a union's unknown member", function () {
  this.timeout(PROPERTY_TIMEOUT_MS);
  const older = (protocol) => methodOf(protocol, '1: U v', 'union U { 1: i8 known }');
  const newer = (protocol, type) =>
    methodOf(protocol, '1: U v', `union U { 1: i8 known, 7: ${type} added }`);
  const received = (protocol, type, added) =>
    older(protocol).decode(newer(protocol, type).encode({ added }))[0];

  it('goes on through a proxy with an older IDL, from any protocol to any', () => {
    const withUnion = ({ schema }, fields) => ({
      name: 'S',
      exceptions: {},
      schema: {
        ...schema,
        types: { ...schema.types, V: { kind: 'union', name: 'V', fields } },
        methods: [{ name: 'f', args: [{ id: 1, name: 'v', type: { ref: 'V' } }] }],
      },
    });
    const outcomes = new Set();
    const property = fc.property(conversations(), ({ service, calls: [{ args }] }) => {
      const [{ id, type }] = service.schema.methods[0].args;
      fc.pre(args[0] !== undefined);
      const full = withUnion(service, [{ id, name: 'added', type }]);
      const proxy = withUnion(service, []);
      for (const from of EVERY_PROTOCOL) {
        const [union] = codecOf(proxy, from).decode(codecOf(full, from).encode({ added: args[0] }));
        assert.deepEqual(union, { $unknown: id });
        for (const to of EVERY_PROTOCOL) {
          let bytes;
          try {
            bytes = codecOf(proxy, to).encode(union);
          } catch (error) {
            assert.ok(from !== to && [from, to].includes('json'));
            assert.match(error.message, /JSON spells the two differently/);
            outcomes.add('refused');
            continue;
          }
          assert.deepEqual(codecOf(full, to).decode(bytes), [{ added: args[0] }]);
          outcomes.add(`${from} ${to}`);
        }
      }
    });
    fc.assert(property, propertyRuns(100));
    assert.equal(outcomes.size, 10);
  });

  it('does not share the buffer that it came in', () => {
    const bytes = newer('binary', 'string').encode({ added: 'text' });
    const sent = Buffer.from(bytes);
    const [union] = older('binary').decode(bytes);
    bytes.fill(0);
    assert.deepEqual(older('binary').encode(union), sent);
  });

  it('shows only its id, and a copy of it is refused', () => {
    const union = received('compact', 'bool', true);
    assert.equal(JSON.stringify(union), '{"$unknown":7}');
    assert.throws(() => older('compact').encode({ ...union }), {
      code: 'INVALID_DATA',
      message: /^f\.v: the union U holds a member \(field 7\).*pass on the object that was decoded/,
    });
  });
});
