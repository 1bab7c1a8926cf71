import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { User } from '../../src/api/types.js';
import { clock } from '../parts/format.js';
import { Ask, AskAbout } from '../parts/dialog.js';
import { Field } from '../parts/inputs.js';
import { Card, Loaded, PageHeader } from '../parts/layout.js';
import { Table, type Column } from '../parts/table.js';
import { request, type RequestError } from '../state/request.js';
import { useResource } from '../state/resource.js';
import { useScope } from '../state/route.js';

const ROLES = [
  ['viewer', 'Viewer: reads'],
  ['operator', 'Operator: also calls and edits'],
  ['admin', 'Admin: also keeps users'],
] as const;

const PASSWORD_LENGTH = { least: 8, most: 1024 };

async function readUser(name: string): Promise<User> {
  const user = (await request<User[]>('GET', 'users')).find((it) => it.name === name);
  if (user) return user;
  throw new Error(`Someone else has removed ${name}.`);
}

async function removeUser({ name, revision }: User): Promise<void> {
  await request('DELETE', 'users', { name, revision }).catch((error: RequestError) => {
    // They are gone already, as after a try whose answer was lost.
    if (error.status !== 404) throw error;
  });
}

/** The two fields of a new password. `read` gives it, or nothing where both were left empty. */
function useNewPassword(
  hint: string,
  required: boolean,
): { fields: VNode; read: () => string | undefined } {
  const [password, setPassword] = useState('');
  const [repeated, setRepeated] = useState('');
  const look = { type: 'password', required } as const;
  const fields = (
    <>
      <Field label="Password" {...look} hint={hint} value={password} onChange={setPassword} />
      <Field label="Repeat the password" {...look} value={repeated} onChange={setRepeated} />
    </>
  );
  function read(): string | undefined {
    const { least, most } = PASSWORD_LENGTH;
    if (password !== repeated) throw new Error('The two passwords differ.');
    if (password === '') return undefined;
    if (password.length >= least && password.length <= most) return password;
    throw new Error(`A password has ${least} to ${most} characters.`);
  }
  return { fields, read };
}

function AddUser({ onClose }: { onClose: () => void }): VNode {
  const [name, setName] = useState('');
  const [role, setRole] = useState('viewer');
  const password = useNewPassword(`At least ${PASSWORD_LENGTH.least} characters.`, true);
  const add = (): Promise<unknown> =>
    request('POST', 'users', { name, role, password: password.read() });
  return (
    <Ask title="Add a user" verb="Add" work={add} onClose={onClose}>
      <Field label="Name" required value={name} onChange={setName} />
      <Field label="Role" choices={ROLES} value={role} onChange={setRole} />
      {password.fields}
    </Ask>
  );
}

function UserChanges({ now, before }: { now: User; before: User | undefined }): VNode | null {
  if (!before) return null;
  return (
    <p>
      {now.role !== before.role && `Their role is now ${now.role}. `}
      {now.passwordSetAt !== before.passwordSetAt && 'They have a new password.'}
    </p>
  );
}

function EditUser({ user, onClose }: { user: User; onClose: () => void }): VNode {
  const { name } = user;
  const isSelf = useScope().login.name === name;
  const [role, setRole] = useState<string>();
  const hint = `Leave it empty to keep it. A new one logs ${isSelf ? 'you' : 'them'} out, and lifts a lock-out.`;
  const password = useNewPassword(hint, false);
  async function save({ revision, role: stored }: User): Promise<void> {
    const change = { role: role === stored ? undefined : role, password: password.read() };
    if (change.role ?? change.password)
      await request('PATCH', 'users', { name, revision, ...change });
  }
  return (
    <AskAbout
      title={`Edit ${name}`}
      verb="Save"
      seen={user}
      reread={() => readUser(name)}
      work={save}
      onClose={onClose}
    >
      {(now, before) => (
        <>
          <Field
            label="Role"
            choices={ROLES}
            disabled={isSelf}
            value={role ?? now.role}
            onChange={setRole}
          />
          {password.fields}
          <UserChanges now={now} before={before} />
        </>
      )}
    </AskAbout>
  );
}

export function UsersPage(): VNode {
  const { login } = useScope();
  const users = useResource<User[]>('users');
  const [editing, setEditing] = useState<{ user?: User }>();
  const [removing, setRemoving] = useState<User>();
  const close = (): void => {
    setEditing(undefined);
    setRemoving(undefined);
    users.reload();
  };
  const columns: Column<User>[] = [
    {
      title: 'Name',
      order: ({ name }) => name,
      cell: ({ name }) => (
        <>
          <span class="strong">{name}</span>{' '}
          {name === login.name && <span class="muted">(you)</span>}
        </>
      ),
    },
    { title: 'Role', order: ({ role }) => role, cell: ({ role }) => role },
    { title: 'Password set', cell: ({ passwordSetAt }) => clock(passwordSetAt) },
    {
      title: 'Actions',
      class: 'actions',
      cell: (user) => (
        <>
          <button class="small" onClick={() => setEditing({ user })}>
            Edit
          </button>
          <button
            class="small"
            disabled={user.name === login.name}
            onClick={() => setRemoving(user)}
          >
            Remove
          </button>
        </>
      ),
    },
  ];
  const add = (
    <button class="primary" onClick={() => setEditing({})}>
      Add a user
    </button>
  );
  return (
    <>
      <PageHeader title="Users">
        A viewer reads. An operator also calls methods, and edits policy and configuration. An admin
        also keeps users.
      </PageHeader>
      <Loaded from={users}>
        {(rows) => (
          <Card title="All users" tools={add}>
            <Table
              columns={columns}
              rows={rows}
              keyOf={({ name }) => name}
              view={rows.map(({ name }) => name).join()}
              empty={null}
            />
          </Card>
        )}
      </Loaded>
      {editing &&
        (editing.user ? (
          <EditUser user={editing.user} onClose={close} />
        ) : (
          <AddUser onClose={close} />
        ))}
      {removing && (
        <AskAbout
          title={`Remove ${removing.name}?`}
          verb="Remove"
          danger
          seen={removing}
          reread={() => readUser(removing.name)}
          work={removeUser}
          onClose={close}
        >
          {(now, before) => (
            <>
              <p>Their login ends at once.</p>
              <UserChanges now={now} before={before} />
            </>
          )}
        </AskAbout>
      )}
    </>
  );
}
