import assert from 'node:assert/strict';
import { Writable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Outbox } from '../dist/internal.js';

describe('an outbox', () => {
  it('sends a burst in writes of 16 messages, and the rest at the end of the tick', async () => {
    const writes = [];
    const socket = new Writable({ write: (chunk, _, done) => (writes.push([...chunk]), done()) });
    const outbox = new Outbox(socket, () => {});
    const messages = Array.from({ length: 40 }, (_, byte) => byte);
    for (const byte of messages) {
      const writer = outbox.begin();
      writer.buf[writer.pos++] = byte;
      outbox.commit();
    }
    assert.deepEqual(writes, [messages.slice(0, 16), messages.slice(16, 32)]);
    await nextTurn();
    assert.deepEqual(writes.slice(2), [messages.slice(32)]);
  });
});
