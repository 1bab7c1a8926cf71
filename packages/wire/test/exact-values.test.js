// Values that Apache's library for Node gets wrong.
import assert from 'node:assert/strict';
import { loadIdlText } from '../../codegen/dist/internal.js';
import { cut, hex, methodOf, PROTOCOLS, readCalls, writeCall } from './messages.js';
import { pythonWrites } from './oracle.js';

const serviceOf = (type) =>
  loadIdlText(`struct P { 1: i32 x } service S { void f(1: ${type} v) }`).S;

const CASES = [
  ['a double of 2^-29', 'double', 2 ** -29],
  ['a double of -0', 'double', -0],
  ['the extremes of a double', 'list<double>', [5e-324, Number.MAX_VALUE, -Infinity, NaN]],
  ['a list of true and false', 'list<bool>', [true, false]],
  ['an i64 key of 100', 'map<i64, i32>', new Map([[100n, 1]])],
  ['a key of false', 'map<bool, bool>', new Map([[false, true]])],
  ['struct keys', 'map<P, i32>', new Map([1, 2].map((x) => [{ x }, x]))],
  ['a key of __proto__', 'map<string, i32>', new Map([['__proto__', 1]])],
  ['the extremes of an i32', 'list<i32>', [2 ** 31 - 1, -(2 ** 31)]],
  ['an i64 past 2^53', 'list<i64>', [2n ** 53n + 1n, 2n ** 63n - 1n, -(2n ** 63n)]],
  ['a string with a BOM, a NUL and an emoji', 'string', '\ufeffa\0é😀'],
].map(([what, type, value]) => ({
  what,
  service: serviceOf(type),
  call: { seqId: 1, args: [value] },
  dialects: PROTOCOLS.map((protocol) => ({ transport: 'buffered', protocol, strict: true })),
}));

describe("as in Apache's Python library, both protocols carry", () => {
  let expected;
  before(async () => (expected = await pythonWrites(CASES)));

  CASES.forEach(({ what, service, call, dialects }, index) => {
    it(what, () => {
      dialects.forEach((dialect, at) => {
        assert.deepEqual(writeCall(service, dialect, call), expected[index][at]);
        assert.deepEqual(readCalls(service, [expected[index][at]]).calls, [call]);
      });
    });
  });
});

for (const protocol of PROTOCOLS) {
  describe(`the ${protocol} protocol`, () => {
    for (const [type, values] of Object.entries({
      i8: [128, -129],
      i16: [2 ** 15, -(2 ** 15) - 1],
      i32: [2 ** 31, -(2 ** 31) - 1, 2 ** 32, 1.5, NaN, '1', 1n],
      i64: [2n ** 63n, -(2n ** 63n) - 1n, 2 ** 53, 0.5, Infinity, '1'],
    })) {
      it(`refuses what is not an ${type}, and does not wrap it`, () => {
        const { encode } = methodOf(protocol, `1: ${type} v`);
        const message = new RegExp(`^f\\.v: expected an ${type} `);
        for (const value of values) assert.throws(() => encode(value), { message });
      });
    }

    it('takes a safe integer for an i64', () => {
      assert.equal(methodOf(protocol, '1: i64 v').roundTrip(2 ** 53 - 1), 2n ** 53n - 1n);
    });

    it('carries any 16 bytes as a uuid, in network order', () => {
      const { encode, decode } = methodOf(protocol, '1: uuid v');
      const uuid = '00112233-4455-f677-0899-aabbccddeeff';
      const bytes = hex(
        `${protocol === 'binary' ? '100001' : '1d'} ${uuid.replaceAll('-', '')} 00`,
      );
      assert.deepEqual(encode(uuid.toUpperCase()), bytes);
      assert.deepEqual(decode(bytes), [uuid]);
      assert.throws(() => encode(uuid.slice(1)), /f\.v: expected a UUID/);
    });

    it('wraps a sequence id past 2^31 - 1', () => {
      const service = serviceOf('i32');
      const dialect = { transport: 'header', protocol };
      const bytes = writeCall(service, dialect, { seqId: 2 ** 31, args: [1] });
      const { calls, inbox } = readCalls(service, [bytes]);
      assert.deepEqual([calls[0].seqId, inbox.envelope.seqId], [-(2 ** 31), -(2 ** 31)]);
    });

    it('carries ASCII and other text of each length around its fast paths', () => {
      const service = serviceOf('list<string>');
      const texts = Array.from({ length: 140 }, (_, n) =>
        ['', '\x7f', '\x80', 'Ā'].map((last) => 'a'.repeat(n) + last),
      ).flat();
      const bytes = writeCall(
        service,
        { transport: 'framed', protocol },
        { seqId: 1, args: [texts] },
      );
      assert.deepEqual(readCalls(service, cut(bytes, [1000])).calls[0].args, [texts]);
    });
  });
}

describe('the compact protocol', () => {
  it('reads both spellings of a list of bools that peers use', () => {
    const { decode } = methodOf('compact', '1: list<bool> v');
    for (const bytes of ['19 21 0102 00', '19 22 0100 00']) {
      assert.deepEqual(decode(hex(bytes)), [[true, false]]);
    }
  });

  it('refuses a number that is too wide for its type', () => {
    for (const [type, bytes] of [
      ['i16', '14 808004 00'],
      ['i32', '15 ffffffff1f 00'],
      ['i64', '16 ffffffffffffffffff03 00'],
    ]) {
      const { decode } = methodOf('compact', `1: ${type} v`);
      assert.throws(() => decode(hex(bytes)), /f\.v: .*(too long|expected an i16)/);
    }
  });
});
