import { Option, type Command } from 'commander';
import type { SettingsOptions } from '#settings';

/** Each flag is the setting of the same name. */
export type RegistrySecurityFlags = Pick<
  SettingsOptions,
  `registry${'Sasl' | 'Tls' | 'Ca' | 'Cert' | 'Key'}`
>;

const FLAGS = {
  '--registry-sasl <user:password>':
    'log in by SASL; THRIFTKEEPER_REGISTRY_SASL keeps it out of sight',
  '--registry-tls': 'connect to ZooKeeper with TLS',
  '--registry-ca <file>': 'the certificates to trust, as PEM; implies --registry-tls',
  '--registry-cert <file>': 'our certificate, for mutual TLS; implies --registry-tls',
  '--registry-key <file>': 'the private key of --registry-cert',
};

/** Gives them to `command` and each command below it that has `--registry`. */
export function addRegistrySecurityOptions(command: Command): void {
  for (const below of command.commands) addRegistrySecurityOptions(below);
  if (!command.options.some(({ long }) => long === '--registry')) return;
  for (const [flag, text] of Object.entries(FLAGS)) {
    command.addOption(new Option(flag, text).helpGroup('For a secured ZooKeeper:'));
  }
}

export function registrySecurityOf(flags: RegistrySecurityFlags): RegistrySecurityFlags {
  const { registrySasl, registryTls, registryCa, registryCert, registryKey } = flags;
  // A flag outranks a `false` in the environment or the file.
  const tls = registryTls ?? ((registryCa ?? registryCert ?? registryKey) ? true : undefined);
  return { registrySasl, registryTls: tls, registryCa, registryCert, registryKey };
}
