import { closeClient, openSession } from 'thriftkeeper/client';
import { loadIdl } from 'thriftkeeper/codegen';

export const { TCLIService } = loadIdl(new URL('hive.thrift', import.meta.url));

/** Hive reports a failure in its reply's status, and not as an exception. */
async function succeeded(call) {
  const reply = await call;
  const { code, message = `Hive answered with status ${code}.`, sqlState } = reply.status;
  if (code > 1) throw Object.assign(new Error(message), { sqlState });
  return reply;
}

/** A failure to clean up would hide the one that came before it. The server cleans up by itself. */
const ignore = () => {};

function cellsOf(column) {
  const { values, nulls } = Object.values(column).find(Boolean);
  return values.map((value, row) => (nulls[row >> 3] & (1 << (row & 7)) ? null : value));
}

async function* rowsOf(connection, operation) {
  const { schema } = await succeeded(connection.GetResultSetMetadata({ operation }));
  for (;;) {
    const { page } = await succeeded(connection.FetchResults({ operation }));
    const columns = (page.columns ?? []).map(cellsOf);
    // Only an empty page tells the end: servers do not fill in their flag for it.
    if (!columns[0]?.length) return;
    for (const row of columns[0].keys()) {
      yield Object.fromEntries(schema.headings.map(({ name }, at) => [name, columns[at][row]]));
    }
  }
}

/** Opens a Hive session on one connection of `client`, since the server ends it with that. */
export async function openHive(client, username) {
  const connection = await openSession(client);
  const { session } = await succeeded(connection.OpenSession({ username })).catch(async (error) => {
    await closeClient(connection);
    throw error;
  });
  return {
    /** Runs a statement, and yields each row as an object. */
    async *query(sql) {
      const { operation } = await succeeded(connection.ExecuteStatement({ session, sql }));
      try {
        if (operation.hasRows) yield* rowsOf(connection, operation);
      } finally {
        await connection.CloseOperation({ operation }).catch(ignore);
      }
    },
    async close() {
      await connection.CloseSession({ session }).catch(ignore);
      await closeClient(connection);
    },
  };
}
