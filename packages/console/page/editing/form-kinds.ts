/** Each kind of document as a form of texts, and the change that an edited form stands for. */
import type { AppPolicy, ReferencePolicy, ServicePolicy, Split } from '../../src/api/types.js';
import { parseSplit } from '#split-text';
import type { FieldLook } from '../parts/inputs.js';

export type Texts = Readonly<Record<string, string | undefined>>;

export interface FormField extends FieldLook {
  readonly name: string;
  readonly label: string;
  readonly shown?: (texts: Texts) => boolean;
}

export interface FormKind<Value> {
  readonly fields: (value: Value) => readonly FormField[];
  readonly read: (value: Value) => Texts;
  /** Holds only what was edited, so that it can be laid over someone else's change. */
  readonly change: (edited: Texts, all: Texts) => unknown;
  /** What else a conflict should show of the value, by label. */
  readonly more?: (value: Value) => Texts;
  /** What a reset does, as a sentence. Without it there is no reset. */
  readonly reset?: string;
}

/** As in a change: `undefined` was not edited, and `null` was emptied. */
function parsed<T>(text: string | undefined, parse: (text: string) => T): T | null | undefined {
  if (text === undefined) return undefined;
  return text.trim() === '' ? null : parse(text.trim());
}

const numberFor =
  (what: string) =>
  (text: string): number => {
    if (/^\d{1,15}(\.\d+)?$/.test(text)) return Number(text);
    throw new Error(`${what} must be a number, and "${text}" is not one.`);
  };

const splitText = (split: Split = {}): string =>
  Object.entries(split)
    .map(([range, percent]) => `${range}=${percent}`)
    .join(', ');

const SPLIT = {
  name: 'split',
  label: 'Split between versions',
  placeholder: 'No split',
  hint: 'Percentages by version range, such as 1.x=90, 2.x=10.',
};

const NEW_KEY: FormField = {
  name: 'key',
  label: 'New key',
  type: 'password',
  required: true,
  hint: 'Keep a copy: the console never shows a key.',
  shown: ({ keyAction }) => keyAction === 'set' || keyAction === 'add',
};

function keyChange({ keyAction, key }: Texts): object {
  if (keyAction === 'set') return { secretKey: key };
  if (keyAction === 'add') return { addSecretKey: key };
  return keyAction === 'remove' ? { secretKey: null } : {};
}

const KEY_STATES = ['No key: anyone may call', 'One key is valid', 'Two keys are valid'];

export const serviceForm: FormKind<ServicePolicy> = {
  fields: ({ keyCount }) => [
    {
      name: 'calls',
      label: 'Quota',
      placeholder: 'No limit',
      hint: 'Calls that each instance takes in a window.',
    },
    {
      name: 'windowMs',
      label: 'Window (ms)',
      placeholder: 'Default',
      hint: "By default the application's, then 1000.",
    },
    SPLIT,
    {
      name: 'keyAction',
      label: 'Secret key',
      hint: 'To rotate: add a second key, give it to the callers, then make it the only one.',
      choices: [
        ['', KEY_STATES[keyCount]!],
        ['set', keyCount > 0 ? 'Make this the only key…' : 'Require a key…'],
        ...(keyCount === 1 ? ([['add', 'Add a second key…']] as const) : []),
        ...(keyCount > 0 ? ([['remove', 'Remove every key']] as const) : []),
      ],
    },
    NEW_KEY,
    {
      name: 'keyMode',
      label: 'A caller without a valid key is',
      choices: [
        ['enforce', 'Refused'],
        ['report', 'Logged, and served'],
      ],
    },
  ],
  read: ({ quota, split, keyMode }) => ({
    calls: quota?.calls.toString(),
    windowMs: quota?.windowMs?.toString(),
    split: splitText(split),
    keyMode,
  }),
  change(edited, all) {
    const calls = parsed(all.calls ?? '', numberFor('The quota'));
    const windowMs = parsed(all.windowMs, numberFor('The window')) ?? undefined;
    if (calls === null && edited.windowMs) throw new Error('A window needs a quota.');
    const quota = calls === null ? null : { calls, windowMs };
    return {
      quota: (edited.calls ?? edited.windowMs) === undefined ? undefined : quota,
      split: parsed(edited.split, parseSplit),
      keyMode: edited.keyMode,
      ...keyChange(edited),
    };
  },
  more: ({ keyCount, instances }) => ({
    Keys: KEY_STATES[keyCount],
    'Instance overrides': Object.entries(instances)
      .map(
        ([address, { weight, enabled }]) =>
          `${address} ${enabled === false ? 'out' : `weight ${weight}`}`,
      )
      .join('\n'),
  }),
  reset:
    'The quota and the split are lifted, every key is removed so that anyone may call, and every instance returns to rotation with its own weight.',
};

/** One instance's part of its service's policy. */
export function instanceForm(address: string, registeredWeight: number): FormKind<ServicePolicy> {
  return {
    fields: () => [
      {
        name: 'weight',
        label: 'Weight',
        placeholder: String(registeredWeight),
        hint: `Its share of calls, beside the others' weights. Empty for its own, ${registeredWeight}.`,
      },
    ],
    read: ({ instances }) => ({ weight: instances[address]?.weight?.toString() }),
    change: ({ weight }) => ({
      instances: { [address]: { weight: parsed(weight, numberFor('The weight')) } },
    }),
    more: serviceForm.more,
  };
}

export const referenceForm: FormKind<ReferencePolicy> = {
  fields: ({ hasSecretKey }) => [
    {
      name: 'timeoutMs',
      label: 'Timeout (ms)',
      placeholder: "The client's own",
      hint: 'For a whole call, with its retries.',
    },
    {
      name: 'version',
      label: 'Version range',
      placeholder: "The client's own",
      hint: 'Only these instances are called, such as ^2.0.0.',
    },
    { ...SPLIT, placeholder: "The service's" },
    {
      name: 'keyAction',
      label: 'Secret key',
      hint: 'What this application sends to the service.',
      choices: [
        ['', hasSecretKey ? 'A key is stored' : "None stored: the client's own"],
        ['set', 'Store a key…'],
        ...(hasSecretKey ? ([['remove', 'Remove the key']] as const) : []),
      ],
    },
    NEW_KEY,
  ],
  read: ({ timeoutMs, version, split }) => ({
    timeoutMs: timeoutMs?.toString(),
    version,
    split: splitText(split),
  }),
  change: (edited) => ({
    timeoutMs: parsed(edited.timeoutMs, numberFor('The timeout')),
    version: parsed(edited.version, String),
    split: parsed(edited.split, parseSplit),
    ...keyChange(edited),
  }),
  more: ({ hasSecretKey }) => ({ Key: hasSecretKey ? 'stored' : '' }),
  reset: 'The stored key is removed, and the clients go back to their own options.',
};

export const appForm: FormKind<AppPolicy> = {
  fields: () => [
    {
      name: 'quotaWindowMs',
      label: 'Quota window (ms)',
      placeholder: '1000',
      hint: "For the quotas of this application's services that name no window.",
    },
  ],
  read: ({ quotaWindowMs }) => ({ quotaWindowMs: quotaWindowMs?.toString() }),
  change: (edited) => ({ quotaWindowMs: parsed(edited.quotaWindowMs, numberFor('The window')) }),
  reset: 'The quota window goes back to 1000 ms.',
};

export const configurationForm: FormKind<{ readonly text: string }> = {
  fields: () => [
    {
      name: 'text',
      label: 'Properties',
      rows: 16,
      placeholder: '# Nothing is stored yet. Write one key=value on each line.',
      hint: 'In the format of a .properties file. Viewers cannot read it, and it is never logged.',
    },
  ],
  read: ({ text }) => ({ text }),
  change: (_, { text }) => text,
  reset: 'All of the text is deleted. The console keeps no copy.',
};
