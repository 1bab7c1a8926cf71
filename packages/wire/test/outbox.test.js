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

  describe('for a busy caller', () => {
    /** The writes for messages that are sent from callbacks of their own, in one turn. */
    async function writesOf(...busyFlags) {
      const writes = [];
      const socket = new Writable({ write: (chunk, _, done) => (writes.push([...chunk]), done()) });
      const outbox = new Outbox(socket, () => {});
      const send = (busy, byte) => {
        const writer = outbox.begin(busy);
        writer.buf[writer.pos++] = byte;
        outbox.commit();
      };
      await Promise.all(busyFlags.map((busy, byte) => nextTurn().then(() => send(busy, byte))));
      await nextTurn();
      return writes;
    }

    it("gathers the messages of a whole turn, where another's leave with each tick", async () => {
      assert.deepEqual(await writesOf(true, true, true), [[0, 1, 2]]);
      assert.deepEqual(await writesOf(false, false, false), [[0], [1], [2]]);
    });

    it('sends what waits, in order, with the first message that may not wait', async () => {
      assert.deepEqual(await writesOf(true, false, true), [[0, 1], [2]]);
    });
  });
});
