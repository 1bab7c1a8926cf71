import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { User } from '../../src/api/types.js';
import { clock } from '../parts/format.js';
import { Ask } from '../parts/dialog.js';
import { Field } from '../parts/inputs.js';
import { Card, Loaded, PageHeader } from '../parts/layout.js';
import { Table, type Column } from '../parts/table.js';
import { request } from '../state/request.js';
import { useResource } from '../state/resource.js';
import { useScope } from '../state/route.js';

const ROLES = [
  ['viewer', 'Viewer: reads'],
  ['operator', 'Operator: also calls and edits'],
  ['admin', 'Admin: also keeps users'],
] as const;

/** Without `user`, it adds one. */
function UserDialog({ user, onClose }: { user?: User; onClose: () => void }): VNode {
  const isSelf = useScope().login.name === user?.name;
  const [name, setName] = useState(user?.name ?? '');
  const [role, setRole] = useState<string>(user?.role ?? 'viewer');
  const [password, setPassword] = useState('');
  async function work(): Promise<unknown> {
    if (!user) return request('POST', 'users', { name, role, password });
    const change = { ...(role !== user.role && { role }), ...(password && { password }) };
    if (Object.keys(change).length === 0) return undefined;
    return request('PATCH', 'users', { name, revision: user.revision, ...change });
  }
  const hint = user
    ? `Leave it empty to keep it. A new one logs ${isSelf ? 'you' : 'them'} out.`
    : 'At least 8 characters.';
  return (
    <Ask
      title={user ? `Edit ${name}` : 'Add a user'}
      verb={user ? 'Save' : 'Add'}
      work={work}
      onClose={onClose}
    >
      {!user && <Field label="Name" required value={name} onChange={setName} />}
      <Field label="Role" choices={ROLES} disabled={isSelf} value={role} onChange={setRole} />
      <Field
        label="Password"
        type="password"
        required={!user}
        hint={hint}
        value={password}
        onChange={setPassword}
      />
    </Ask>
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
            <Table columns={columns} rows={rows} keyOf={({ name }) => name} empty={null} />
          </Card>
        )}
      </Loaded>
      {editing && <UserDialog user={editing.user} onClose={close} />}
      {removing && (
        <Ask
          title={`Remove ${removing.name}?`}
          verb="Remove"
          danger
          work={() =>
            request('DELETE', 'users', { name: removing.name, revision: removing.revision })
          }
          onClose={close}
        >
          <p>Their login ends at once.</p>
        </Ask>
      )}
    </>
  );
}
