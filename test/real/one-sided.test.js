import { ONE_SIDED } from '../faults/one-sided.js';
import { World } from '../faults/world.js';

describe('no lost calls when one side loses ZooKeeper, or starts without it', function () {
  this.timeout(120_000);
  let world;
  before(async () => (world = await World.create()));

  for (const [name, scenario] of Object.entries(ONE_SIDED)) it(name, () => scenario(world));
});
