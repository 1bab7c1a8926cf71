// Short text is spelled without Node's help, and must come out as Node's own would.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { propertyRuns } from '../../../test/kit/property.js';
import { protocols, Reader, Writer } from '../dist/internal.js';
import { textAt } from '../dist/protocol/text.js';

const EDGE_CODES = [
  0, 0x61, 0x7f, 0x80, 0xff, 0x7ff, 0x800, 0xd7ff, 0xd800, 0xdfff, 0xe000, 0xffff,
];
const EDGE_BYTES = [
  0x61, 0x7f, 0x80, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xed, 0xef, 0xf0,
];

describe('short text', () => {
  for (const name of ['binary', 'compact']) {
    it(`is written and read by the ${name} protocol as by Node, at every length`, () => {
      const check = (text) => {
        const writer = new Writer(Buffer.alloc(1));
        protocols[name].writeString(writer, text);
        const reader = new Reader();
        const read = (method) => {
          reader.reset(writer.buf, 0, writer.pos, false);
          return protocols[name][method](reader);
        };
        assert.deepEqual(read('readBinary'), Buffer.from(text));
        assert.equal(read('readString'), text.toWellFormed());
      };
      for (const code of EDGE_CODES) {
        const char = String.fromCharCode(code);
        for (let n = 0; n < 100; n++) [char.repeat(n), 'a'.repeat(n) + char].forEach(check);
      }
      const codes = fc.array(fc.oneof(fc.constantFrom(...EDGE_CODES), fc.nat(0xffff)));
      const property = fc.property(codes, (each) => check(String.fromCharCode(...each)));
      fc.assert(property, propertyRuns(1000));
    });
  }

  for (const name of ['binary', 'compact']) {
    it(`is read as a map's key by the ${name} protocol as by Node, whichever keys came before`, () => {
      // Few letters, so that keys repeat, and differ only where their slot does not show it.
      const key = fc.array(fc.constantFrom(0x61, 0x62, 0xc3, 0xa9, 0xfd), { maxLength: 5 });
      const property = fc.property(key, fc.constantFrom(0, 28), (codes, padding) => {
        const bytes = Buffer.concat([Buffer.from(codes), Buffer.alloc(padding, 'k')]);
        const writer = new Writer(Buffer.alloc(1));
        protocols[name].writeBinary(writer, bytes);
        const reader = new Reader();
        reader.reset(writer.buf, 0, writer.pos, false);
        assert.equal(protocols[name].readStringKey(reader), bytes.toString());
        assert.equal(reader.pos, writer.pos);
      });
      fc.assert(property, propertyRuns(3000));
    });
  }

  it('is read as by Node where its bytes are not UTF-8, and never past its end', () => {
    for (const a of EDGE_BYTES) {
      for (const b of EDGE_BYTES) {
        for (const c of EDGE_BYTES) {
          const bytes = Buffer.from([a, b, c, 0x80]);
          for (let n = 1; n <= 4; n++)
            assert.equal(textAt(bytes, 0, n), bytes.toString('utf8', 0, n));
        }
      }
    }
  });
});
