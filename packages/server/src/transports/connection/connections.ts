import type { HeaderEntries } from '#wire';
import type { Dispatcher } from '../../dispatch/dispatcher.js';
import type { Connection, ConnectionOwner } from './connection.js';

interface Wait {
  readonly holds: (connection: Connection) => boolean;
  /** The connections that held it when they were last counted. */
  readonly left: Set<Connection>;
  readonly resolve: () => void;
}

/** The connections of one process, of every transport. */
export class Connections implements ConnectionOwner {
  readonly dispatcher: Dispatcher;
  hello: HeaderEntries = {};
  readonly serviceHellos = new Map<string, HeaderEntries>();
  serving = true;
  othersServe = false;
  readonly all = new Set<Connection>();
  readonly #waits = new Set<Wait>();

  constructor(dispatcher: Dispatcher) {
    this.dispatcher = dispatcher;
  }

  /** Resolves once `holds` is true of no connection. */
  untilNone(holds: (connection: Connection) => boolean): Promise<void> {
    return new Promise((resolve) => this.#check({ holds, left: new Set(), resolve }));
  }

  onChange(connection: Connection): void {
    if (connection.closed) this.all.delete(connection);
    for (const wait of this.#waits) {
      if (connection.closed || !wait.holds(connection)) wait.left.delete(connection);
      if (wait.left.size === 0) this.#check(wait);
    }
  }

  #check(wait: Wait): void {
    for (const connection of this.all) if (wait.holds(connection)) wait.left.add(connection);
    if (wait.left.size > 0) return void this.#waits.add(wait);
    this.#waits.delete(wait);
    wait.resolve();
  }
}
