import assert from 'node:assert/strict';
import { deflateSync } from 'node:zlib';
import { loadIdlText } from '../../codegen/dist/internal.js';
import { dialectOf, Inbox } from '../dist/internal.js';
import { hex, LIMITS, methodOf, PROTOCOLS, readCalls, writeCall, written } from './messages.js';

const NODE = 'struct Node { 1: optional Node next }';
/** With the struct of the arguments around it, a chain of n nodes has n + 1 levels. */
const chain = (nodes) => (nodes > 1 ? { next: chain(nodes - 1) } : {});

/** The bytes of Buffers that `action` leaves allocated. */
function allocatedBy(action) {
  const before = process.memoryUsage().arrayBuffers;
  action();
  return process.memoryUsage().arrayBuffers - before;
}

for (const protocol of PROTOCOLS) {
  describe(`depth (${protocol})`, () => {
    const { encode, decode, roundTrip } = methodOf(protocol, '1: Node v', NODE);
    const tooDeep = { code: 'INVALID_DATA', message: /deeper than the limit of \d+ levels/ };

    it('is 64 levels by default', () => {
      assert.deepEqual(roundTrip(chain(63)), chain(63));
      assert.throws(() => encode(chain(64)), tooDeep);
    });

    it('is counted alike in decoding, in skipping and in finding the end of a message', () => {
      const { S } = loadIdlText(`${NODE} service S { void f(1: list<map<i8, set<Node>>> v) }`);
      const args = [[new Map([[1, new Set([chain(2)])]])]];
      const known = methodOf(protocol, '1: list<map<i8, set<Node>>> v', NODE);
      const message = writeCall(S, { transport: 'buffered', protocol }, { seqId: 1, args });
      const scan = (maxDepth) => {
        const frames = new Inbox({ ...LIMITS, maxDepth });
        frames.push(message);
        return frames.next();
      };
      const bytes = known.encode(...args);
      for (const read of [
        (maxDepth) => known.decode(bytes, { maxDepth }),
        (maxDepth) => methodOf(protocol, '').decode(bytes, { maxDepth }),
        scan,
      ]) {
        assert.ok(read(6));
        assert.throws(() => read(5), tooDeep);
      }
    });

    it('stops a million levels, and a value that contains itself, with a short error', () => {
      const levels = hex((protocol === 'binary' ? '0c0001' : '1c').repeat(1e6));
      assert.throws(() => decode(levels), tooDeep);
      assert.throws(() => methodOf(protocol, '').decode(levels), tooDeep);
      const loop = {};
      loop.next = loop;
      assert.throws(() => encode(loop), { message: /^f\.v.{0,100}: nested.*contain itself\?$/ });
    });
  });

  describe(`the memory of decoded values (${protocol})`, () => {
    const declarations = 'struct Empty {} struct Filled { 1: set<i8> s = [] } exception Oops {}';
    const decodeMany = (type, value) => {
      const { encode, decode } = methodOf(protocol, `1: list<${type}> v`, declarations);
      return decode(encode(Array(1000).fill(value)), { maxCells: 1500 })[0];
    };

    it('is counted once for a number', () => {
      assert.equal(decodeMany('i32', 1).length, 1000);
    });

    for (const [type, value] of Object.entries({
      'map<i8, i8>': new Map(),
      'set<i8>': new Set(),
      'list<i8>': [],
      binary: Buffer.alloc(0),
      Empty: {},
      Filled: {},
      Oops: {},
    })) {
      it(`is bounded for ${type}, which is small on the wire and large on the heap`, () => {
        assert.throws(() => decodeMany(type, value), { code: 'TOO_LARGE' });
      });
    }
  });
}

describe('a declared length', () => {
  for (const [type, binary, compact] of [
    ['string', '0b0001', '18'],
    ['binary', '0b0001', '18'],
    ['list<i32>', '0f0001 08', '19 f5'],
    ['set<i32>', '0e0001 08', '1a f5'],
    ['map<i32, i32>', '0d0001 0808', '1b'],
  ]) {
    it(`of ${type} is checked before anything is allocated`, () => {
      for (const [protocol, bytes, message] of [
        ['binary', `${binary} 7fffffff 00`, /f\.v: a length of 2147483647 is declared, but 1/],
        ['binary', `${binary} fffffffc 00`, /f\.v: a negative length \(-4\)/],
        ['compact', `${compact} ffffffff07 00`, /f\.v: a length of 2147483647 is declared, but 1/],
        ['compact', `${compact} fcffffff0f 00`, /f\.v: a negative length \(-4\)/],
      ]) {
        const { decode } = methodOf(protocol, `1: ${type} v`);
        assert.ok(allocatedBy(() => assert.throws(() => decode(hex(bytes)), message)) < 2 ** 20);
      }
    });
  }

  const CALL = '80010001 00000001 66 00000001';
  const start = (bytes) => {
    const frames = new Inbox(LIMITS);
    frames.push(hex(bytes));
    assert.equal(frames.next(), false);
    return frames;
  };

  it('past the limit is refused as soon as it is read', () => {
    for (const bytes of [
      '06400001',
      `${CALL} 0b0001 06400001`,
      `${CALL} 0f0001 08 01900001`,
      `${CALL} 0f0001 0c 06400001`,
      `${CALL} 0d0001 0b0b 7fffffff`,
    ]) {
      assert.throws(() => start(bytes), { code: 'TOO_LARGE', message: /104857600/ }, bytes);
    }
  });

  it('within the limit earns memory only as its bytes arrive', () => {
    for (const bytes of [`06000000 ${CALL}`, `${CALL} 0b0001 06000000`]) {
      const frames = start(bytes);
      const allocated = allocatedBy(() => {
        for (let i = 0; i < 10; i++) {
          frames.push(Buffer.alloc(1000));
          assert.equal(frames.next(), false);
        }
      });
      assert.ok(allocated < 2 ** 20, `${allocated} bytes`);
    }
  });
});

describe('maxMessageBytes', () => {
  const { S } = loadIdlText('service S { void f(1: binary v) }');
  const call = { seqId: 1, args: [Buffer.alloc(5000)] };
  const read = (bytes, maxMessageBytes) => readCalls(S, [bytes], { ...LIMITS, maxMessageBytes });

  for (const transport of ['buffered', 'framed', 'header']) {
    it(`admits a message of just that size, and not a byte more (${transport})`, () => {
      const bytes = writeCall(S, { transport, protocol: 'binary' }, call);
      const size = bytes.length - (transport === 'buffered' ? 0 : 4);
      assert.deepEqual(read(bytes, size).calls, [call]);
      assert.throws(() => read(bytes, size - 1), { code: 'TOO_LARGE' });
    });
  }

  it('also holds for what zlib inflates to', () => {
    const message = writeCall(S, { transport: 'buffered', protocol: 'binary' }, call);
    const payload = deflateSync(message);
    const header = written((writer) => {
      const dialect = dialectOf({ transport: 'header', protocol: 'binary' });
      dialect.begin(writer, 1, hex('00010100'));
      dialect.end(writer, 0, payload.length);
    });
    const bytes = Buffer.concat([header, payload]);
    assert.deepEqual(read(bytes, message.length).calls, [call]);
    assert.throws(() => read(bytes, message.length - 1), { code: 'TOO_LARGE' });
  });
});
