/** The end of a command's help: `command.addHelpText('after', examples('gen idl --out gen'))`. */
export function examples(...lines: readonly string[]): string {
  return `\nExamples:\n${lines.map((line) => `  thriftkeeper ${line}`).join('\n')}`;
}
