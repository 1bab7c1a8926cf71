const quoted = (word: string): string =>
  /^[\w.:@/-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

/**
 * A command that a message suggests, for a POSIX shell. It always names the group: without it,
 * the command would change the same service of whichever group the operator's settings give.
 */
export function commandText(
  command: string,
  { group, app, service }: { group: string; app?: string; service?: string },
): string {
  const target = [service ?? [], app === undefined ? [] : ['--app', app], '--group', group];
  return `thriftkeeper ${command} ${target.flat().map(quoted).join(' ')}`;
}
