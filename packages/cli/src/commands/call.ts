import { InvalidArgumentError, type Command } from 'commander';
import { RpcError, type Interceptor, type Metadata, type Service } from '#interface';
import { errorText } from '#support';
import { commandLogger } from '../flags/registry-flags.js';
import { examples } from '../terminal/help-examples.js';
import { plain, printJson } from '../terminal/output.js';
import { readStandardInput } from '../terminal/standard-input.js';
import {
  addTargetOptions,
  clientOptionsOf,
  findService,
  type TargetFlags,
} from '../target/target-flags.js';

interface Flags extends TargetFlags {
  readonly json?: boolean;
  readonly metadata?: Metadata;
}

export function call(program: Command): void {
  const command = program
    .command('call')
    .description('call a method, and print its result as JSON')
    .argument('<Service.method>')
    .argument('[arguments]', 'a JSON object by name, or an array; - reads standard input', '{}')
    .option('--metadata <key=value>', 'send this in THeader; repeatable', addMetadata)
    .option('--json', 'print a failure as JSON too');
  addTargetOptions(command)
    .addHelpText(
      'after',
      examples(
        `call UserService.getUser '{"id": 7}'`,
        `call Calc.add '[1, 2]' --idl calc.thrift --address 127.0.0.1:9090 --transport framed`,
        `call Calc.add '[1, 2]' --idl calc.thrift --layout curator:/services/calc`,
      ),
    )
    .action(run);
}

function addMetadata(text: string, earlier: Metadata | undefined): Metadata {
  const equals = text.indexOf('=');
  if (equals < 1) throw new InvalidArgumentError('Write it as key=value.');
  return { ...earlier, [text.slice(0, equals)]: text.slice(equals + 1) };
}

async function warnOfMissingArguments(service: Service, name: string, text: string): Promise<void> {
  const [{ findMethod }, { argumentsFromJson }] = await Promise.all([
    import('#client'),
    import('#wire'),
  ]);
  const method = findMethod(service, name);
  const values = argumentsFromJson(service.schema, method, text);
  const missing = method.args
    .filter(
      (arg, index) =>
        values[index] === undefined && arg.presence !== 'optional' && arg.default === undefined,
    )
    .map((arg) => arg.name);
  if (missing.length === 0) return;
  commandLogger.warn(
    `${name} is called without ${missing.join(', ')}, which the IDL neither marks optional nor gives a default.`,
  );
}

async function run(target: string, args: string, flags: Flags, command: Command): Promise<void> {
  const dot = target.lastIndexOf('.');
  if (dot <= 0 || dot === target.length - 1) {
    command.error(
      `error: name a method, as in UserService.getUser. To see them: thriftkeeper describe ${target}`,
    );
  }
  const { callWithJson } = await import('#client');
  const options = await clientOptionsOf(flags, command);
  const text = args === '-' ? await readStandardInput() : args;
  const withMetadata: Interceptor = (next) => (each) =>
    next({ ...each, metadata: { ...flags.metadata } });
  let service: Service | undefined;
  try {
    service = await findService(target.slice(0, dot), flags, options);
    await warnOfMissingArguments(service, target.slice(dot + 1), text);
    const outcome = await callWithJson(service, target.slice(dot + 1), text, {
      ...options,
      interceptors: [withMetadata],
    });
    if ('result' in outcome) return printJson(outcome.result);
    printJson(outcome);
    console.error(plain(`error: ${target} threw ${outcome.exception}.`));
  } catch (error) {
    const rpc = [error, (error as Error).cause].find((each) => each instanceof RpcError);
    const { code } = rpc ?? (error as { code?: string });
    // Without a schema, what failed was the request for it, and the method was never called.
    const executed = (service && rpc?.executed) ?? 'no';
    if (flags.json) printJson({ error: { code, executed, message: errorText(error) } });
    if (!rpc) throw error;
    console.error(plain(`error: ${code} (executed: ${executed}): ${errorText(error)}`));
  }
  process.exitCode = 1;
}
