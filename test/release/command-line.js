import { Command } from 'commander';

/** What a user can type: each command by its words, with its arguments and flags. */
export function describeCommands(addCommands) {
  const program = new Command();
  for (const add of addCommands) add(program);
  const describe = (command, before) => {
    const words = [...before, command.name()];
    const args = command.registeredArguments.map(({ required, variadic, argChoices }) => {
      return { required, variadic, choices: argChoices };
    });
    const flags = command.options.flatMap((option) => {
      const takes = option.required
        ? 'a value'
        : option.optional
          ? 'an optional value'
          : 'no value';
      const { mandatory: required, variadic, argChoices: choices } = option;
      const names = [option.short, option.long].filter(Boolean);
      return names.map((name) => [name, { takes, required, variadic, choices }]);
    });
    return [
      [words.join(' '), { aliases: command.aliases(), args, flags: Object.fromEntries(flags) }],
      ...command.commands.flatMap((each) => describe(each, words)),
    ];
  };
  return Object.fromEntries(program.commands.flatMap((command) => describe(command, [])));
}

function* inputBreaks(name, old, now) {
  if (!now) return yield `${name} is gone`;
  if (now.required && !old?.required) yield `${name} is now required`;
  if (!old) return;
  if (old.takes !== now.takes) yield `${name} took ${old.takes}, and takes ${now.takes}`;
  if (old.variadic && !now.variadic) yield `${name} no longer takes several values`;
  if (now.choices && !old.choices?.every((choice) => now.choices.includes(choice))) {
    yield `${name} now takes only ${now.choices.join(', ')}`;
  }
}

/** Each way in which a line that worked with the `released` commands would fail `today`. */
export function commandLineBreaks(released, today) {
  return Object.entries(released).flatMap(([words, old]) => {
    const now = today[words];
    if (!now) return `${words} is gone`;
    const compare = (part, label) =>
      Object.keys({ ...old[part], ...now[part] }).flatMap((key) => [
        ...inputBreaks(`${words} ${label(key)}`, old[part][key], now[part][key]),
      ]);
    return [
      ...old.aliases
        .filter((alias) => !now.aliases.includes(alias))
        .map((alias) => `${words} lost the alias ${alias}`),
      ...compare('args', (at) => `argument ${Number(at) + 1}`),
      ...compare('flags', (flag) => flag),
    ];
  });
}
