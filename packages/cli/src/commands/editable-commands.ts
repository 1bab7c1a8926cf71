/** The subcommands that policy and configuration have in common. */
import { Option, type Command } from 'commander';
import type { Editable, Versioned } from '#store';
import type { Governance } from '#governance';
import { examples } from '../terminal/help-examples.js';
import { interrupted } from '../terminal/interrupted.js';
import { jsonOption, printJson } from '../terminal/output.js';
import {
  groupOption,
  registryOption,
  withGovernance,
  type RegistryFlags,
} from '../flags/registry-flags.js';

export interface EditFlags extends RegistryFlags {
  readonly app?: string;
  readonly json?: boolean;
  readonly revision?: string;
}

export interface EditableKind<T, Change> {
  /** Adds the arguments and flags that say which one is meant. */
  addTarget(command: Command): void;
  open(governance: Governance, group: string, command: Command): Editable<T, Change>;
  print(value: T): void;
}

export function revisionOption(): Option {
  return new Option(
    '--revision <id>',
    'fail if it has changed since this revision, from get --json',
  );
}

export class EditableCommands<T, Change> {
  readonly #parent: Command;
  readonly #kind: EditableKind<T, Change>;

  constructor(parent: Command, kind: EditableKind<T, Change>) {
    this.#parent = parent;
    this.#kind = kind;
  }

  /** Adds a subcommand, whose `work` gives what to print, if anything is left to print. */
  add(
    name: string,
    description: string,
    samples: readonly string[],
    work: (editable: Editable<T, Change>, command: Command) => Promise<Versioned<T> | void>,
  ): Command {
    const command = this.#parent.command(name).description(description);
    this.#kind.addTarget(command);
    return command
      .addOption(registryOption())
      .addOption(groupOption())
      .addOption(jsonOption())
      .addHelpText(
        'after',
        examples(...samples.map((rest) => `${this.#parent.name()} ${name} ${rest}`.trim())),
      )
      .action(() =>
        withGovernance(command.opts(), async (governance, { group }) => {
          const result = await work(this.#kind.open(governance, group, command), command);
          if (result) this.#print(result, command, 2);
        }),
      );
  }

  /** Adds `get`, `reset` and `watch`. */
  addCommon(samples: readonly string[]): void {
    this.add('get', 'print it', samples, (editable) => editable.read());
    this.add('reset', 'clear all of it', samples, (editable, command) =>
      editable.reset({ revision: command.opts<EditFlags>().revision }),
    ).addOption(revisionOption());
    this.add('watch', 'print it now and after each change', samples, async (editable, command) => {
      await editable.watch((current) => {
        if (!command.opts<EditFlags>().json) console.log(`# ${new Date().toISOString()}`);
        this.#print(current, command, 0);
      });
      await interrupted();
    });
  }

  #print({ value, revision }: Versioned<T>, command: Command, indent: number): void {
    if (command.opts<EditFlags>().json) printJson({ ...value, revision }, indent);
    else this.#kind.print(value);
  }
}
