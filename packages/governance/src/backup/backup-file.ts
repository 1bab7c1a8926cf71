/** The file of `thriftkeeper export`: every document that operators store, as it is stored. */
import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import { errorText } from '#support';
import { encodeDocument, readJson, valueOf, type Document, type Fields } from '#store';
import { checkConfigurationText, configurationDocument } from '#settings';
import {
  appPolicyDocument,
  referencePolicyDocument,
  servicePolicyDocument,
} from '../policy/stored-policy.js';
import { userDocument, userNameRule } from '../users/users.js';

export const BACKUP_FORMAT = 1;

const name = z.string().min(1);
const fields = z.looseObject({
  format: z.literal(1, 'it was written by a newer release; upgrade thriftkeeper').optional(),
});

const entryRule = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('service-policy'), group: name, service: name, fields }),
  z.strictObject({ kind: z.literal('app-policy'), group: name, app: name, fields }),
  z.strictObject({
    kind: z.literal('reference-policy'),
    group: name,
    app: name,
    service: name,
    fields,
  }),
  z.strictObject({ kind: z.literal('configuration'), group: name, app: name.optional(), fields }),
  z.strictObject({ kind: z.literal('user'), name: userNameRule, fields }),
]);

const backupRule = z.object({
  format: z.literal(BACKUP_FORMAT, 'expected 1. Is it an export, and not of a newer release?'),
  documents: z.array(entryRule),
});

type WithoutFields<Entry> = Entry extends unknown ? Omit<Entry, 'fields'> : never;
/** Which document an entry is. */
export type BackupTarget = WithoutFields<z.infer<typeof entryRule>>;
export type BackupEntry = BackupTarget & { readonly fields: Fields };

export function documentOf(target: BackupTarget): Document<unknown> {
  switch (target.kind) {
    case 'service-policy':
      return servicePolicyDocument(target.group, target.service);
    case 'app-policy':
      return appPolicyDocument(target.group, target.app);
    case 'reference-policy':
      return referencePolicyDocument(target.group, target.app, target.service);
    case 'configuration':
      return configurationDocument(target.group, target.app);
    case 'user':
      return userDocument(target.name);
  }
}

/** The entries of an export, each checked as an edit would be, so that a bad file writes nothing. */
export function parseBackup(data: Uint8Array, origin: string): BackupEntry[] {
  try {
    if (!isUtf8(data)) throw new Error('it is not UTF-8. Save it as UTF-8');
    const { documents } = readJson(backupRule, data);
    const seen = new Set<string>();
    for (const entry of documents) {
      const document = { ...documentOf(entry), remedy: 'Correct it in the file' };
      if (seen.has(document.path)) throw new Error(`it holds ${document.title} twice`);
      seen.add(document.path);
      valueOf(document, entry.fields);
      encodeDocument(document, entry.fields);
      if (entry.kind === 'configuration') {
        checkConfigurationText(entry.fields.text as string, document.title);
      }
    }
    return documents;
  } catch (cause) {
    const why = errorText(cause).replace(/(?<![.?])$/, '.');
    throw new Error(`Cannot import ${origin}: ${why} Nothing was changed.`, { cause });
  }
}
