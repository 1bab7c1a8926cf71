import { SCENARIOS } from './scenarios.js';
import { World } from './world.js';

describe('no lost calls, with real processes and a three-node ensemble', function () {
  this.timeout(120_000);
  let world;
  before(async () => (world = await World.create()));

  for (const [name, scenario] of Object.entries(SCENARIOS)) it(name, () => scenario(world));
});
