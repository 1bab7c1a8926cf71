import assert from 'node:assert/strict';
import { validateHeaderName, validateHeaderValue } from 'node:http';
import fc from 'fast-check';
import { dialectOf, fromHttpHeaders, httpHeadersIn } from '../dist/internal.js';
import { propertyRuns } from '../../../test/kit/property.js';

const http = dialectOf({ transport: 'http', protocol: 'binary' });
const text = fc.oneof(fc.string(), fc.string({ unit: 'binary' }), fc.constantFrom('%41', ' a '));

describe('entries as HTTP headers', () => {
  it('gives legal headers that read back the same, whatever the text', () => {
    fc.assert(
      fc.property(fc.dictionary(text, text, { noNullPrototype: true }), (metadata) => {
        const entries = { ...metadata, 'tk-key': 'pässword%' };
        const headers = httpHeadersIn(http.encodeMeta(entries));
        for (let i = 0; i < headers.length; i += 2) {
          validateHeaderName(headers[i]);
          validateHeaderValue(headers[i], headers[i + 1]);
        }
        assert.deepEqual(fromHttpHeaders(headers.map((part) => part.trim())), entries);
      }),
      propertyRuns(300),
    );
  });

  it('lets no metadata header pose as one of ours, however it is escaped', () => {
    const name = fc.constantFrom('tk-key', '%74k-key', 'tk%2Dkey', '%', '%ff%');
    fc.assert(
      fc.property(name, text, text, (start, rest, value) => {
        const entries = fromHttpHeaders([`tk-meta-${start}${rest}`, value, 'host', value]);
        assert.ok(Object.keys(entries).every((key) => !key.startsWith('tk-') && key !== 'host'));
      }),
      propertyRuns(300),
    );
  });
});
