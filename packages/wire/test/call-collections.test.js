import assert from 'node:assert/strict';
import fc from 'fast-check';
import { PROPERTY_TIMEOUT_MS, propertyRuns } from '../../../test/kit/property.js';
import { CallQueue, CallTable } from '../dist/internal.js';

const callWith = (seqId) => ({ seqId, nextInBucket: undefined });

describe('a table of calls', () => {
  it('holds what a Map holds, for any ids', function () {
    this.timeout(PROPERTY_TIMEOUT_MS);
    const ids = fc.array(fc.oneof(fc.integer({ min: -20, max: 20 }), fc.integer()), {
      size: 'large',
    });
    // Each id adds its call, or deletes it if it is there.
    const agrees = (steps) => {
      const [table, model] = [new CallTable(), new Map()];
      for (const id of steps) {
        table.delete(callWith(id));
        const call = table.get(id);
        assert.equal(call, model.get(id));
        if (model.delete(id)) table.delete(call);
        else table.add(model.set(id, callWith(id)).get(id));
        assert.equal(table.size, model.size);
      }
      assert.deepEqual(
        table.list().map(({ seqId }) => seqId),
        [...model.keys()].sort((a, b) => a - b),
      );
    };
    fc.assert(fc.property(ids, agrees), propertyRuns(200));
  });
});

describe('a queue of calls', () => {
  it('keeps the order that a Set keeps, and leaves the calls of another queue alone', function () {
    this.timeout(PROPERTY_TIMEOUT_MS);
    const step = fc.tuple(fc.nat(1), fc.nat(7));
    const agrees = (steps) => {
      const calls = Array.from({ length: 8 }, (_, id) => ({ id, place: undefined }));
      const [queues, models] = [CallQueue, Set].map((Kind) => [new Kind(), new Kind()]);
      for (const [which, id] of steps) {
        const [queue, model] = [queues[which], models[which]];
        const wasFree = models.every((each) => !each.has(id));
        assert.equal(queue.delete(calls[id]), model.delete(id));
        if (wasFree) {
          queue.add(calls[id]);
          model.add(id);
        }
        const order = [...model];
        assert.deepEqual(
          queue.list().map((call) => call.id),
          order,
        );
        assert.deepEqual([queue.size, queue.first?.id], [order.length, order[0]]);
      }
    };
    fc.assert(fc.property(fc.array(step, { size: 'medium' }), agrees), propertyRuns(200));
  });
});
