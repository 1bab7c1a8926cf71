import type { Command } from 'commander';
import { check } from './check.js';
import { gen } from './gen.js';
import { init } from './init.js';
import { zookeeper } from './zookeeper.js';

/** In the order of `--help`. Each imports what is heavy inside its action, so all start fast. */
export const commands: readonly ((program: Command) => void)[] = [
  // Starting out
  init,
  zookeeper,
  // Working with IDL
  gen,
  check,
];
