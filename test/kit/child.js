import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { defer } from './clean-up.js';
import { fromRoot } from './project-root.js';
import { reapUnless } from './reaper.js';
import { until } from './until.js';

/** Tests read what a program prints, and many tools colour even a pipe when `CI` is set. */
const PLAIN_OUTPUT = { FORCE_COLOR: '0', NO_COLOR: '1' };

/** A process in a group of its own, so that stopping it also ends whatever it started. */
class Child {
  stdout = '';
  stderr = '';
  /** The whole lines of both streams, as they came. */
  lines = [];
  /** What it sent by `process.send`. */
  messages = [];
  /** `{ code, signal }`, once it has ended and its output has been read. */
  status;
  #name;
  #taken = { lines: new Set(), messages: new Set() };

  constructor(command, args, { env, cwd = fromRoot(), ipc = false }) {
    this.#name = [command, ...args].join(' ').slice(-200);
    this.process = spawn(command, args.map(String), {
      cwd,
      env: { ...process.env, ...PLAIN_OUTPUT, ...env },
      detached: true,
      stdio: ['pipe', 'pipe', 'pipe', ...(ipc ? ['ipc'] : [])],
      serialization: 'advanced',
    });
    this.pid = this.process.pid;
    for (const name of ['stdout', 'stderr']) {
      const input = this.process[name].setEncoding('utf8');
      input.on('data', (text) => (this[name] += text));
      createInterface({ input }).on('line', (line) => this.lines.push(line));
    }
    this.process.on('message', (message) => this.messages.push(message));
    this.process.on('error', (error) => (this.stderr += `${error.message}\n`));
    // A child may end without reading its input.
    this.process.stdin.on('error', () => {});
    /** Resolves to `status`. */
    this.exited = new Promise((resolve) => {
      this.process.on('close', (code, signal) => resolve((this.status = { code, signal })));
    });
    if (this.pid) reapUnless(this.exited, -this.pid);
    defer(() => this.stop());
  }

  /** The match of the first line that fits `pattern` and that no earlier call has given. */
  async waitForLine(pattern, options) {
    const match = (line) =>
      typeof pattern === 'string' ? line.includes(pattern) && [line] : line.match(pattern);
    return match(await this.#take('lines', match, `a line with ${pattern}`, options));
  }

  /** The first message that `fits` and that no earlier call has given. */
  waitForMessage(fits = () => true, options) {
    return this.#take('messages', fits, `a message where ${fits}`, options);
  }

  send(message) {
    this.process.send(message);
  }

  writeLine(line) {
    this.process.stdin.write(`${line}\n`);
  }

  /** Signals this process alone. Resolves to `status` when it ends. */
  kill(signal = 'SIGKILL') {
    this.process.kill(signal);
    return this.exited;
  }

  pause() {
    this.process.kill('SIGSTOP');
  }

  resume() {
    this.process.kill('SIGCONT');
  }

  /** Kills it and its descendants. */
  stop() {
    try {
      if (this.pid && !this.status) process.kill(-this.pid, 'SIGKILL');
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
    return this.exited;
  }

  async #take(list, fits, wanted, options) {
    const taken = this.#taken[list];
    const what = () => `${wanted} from ${this.#name}\n${this.stdout}${this.stderr}`;
    let index;
    const found = () => {
      index = this[list].findIndex((item, at) => !taken.has(at) && fits(item));
      return index >= 0 ? taken.add(index) : this.status;
    };
    await until(found, { what, intervalMs: 5, ...options });
    if (index < 0) throw new Error(`It ended with ${JSON.stringify(this.status)} before ${what()}`);
    return this[list][index];
  }
}

/** Starts any program. `env` adds to this process's, and `cwd` defaults to the project's root. */
export function startProgram(command, args = [], options = {}) {
  return new Child(command, args, options);
}

/** A script loads the same build as its parent: the workspaces under mocha, and otherwise dist/. */
const CONDITIONS = process.execArgv.filter((flag) => flag.startsWith('--conditions='));

/** Starts a script (a URL, or a path from the root) with an IPC channel that carries bigints too. */
export function startNode(script, args = [], { execArgv = [], ...options } = {}) {
  const argv = [...CONDITIONS, ...execArgv, fromRoot(script), ...args];
  return new Child(process.execPath, argv, { ipc: true, ...options });
}

/** Runs a program to its end: `{ code, signal, stdout, stderr }`. With `check`, a failure throws. */
export async function run(command, args = [], { input, check = false, ...options } = {}) {
  const child = new Child(command, args, options);
  child.process.stdin.end(input);
  const { code, signal } = await child.exited;
  const { stdout, stderr } = child;
  if (check && code !== 0) {
    throw new Error(
      `${command} ${args.join(' ')} ended with ${signal ?? code}\n${stdout}${stderr}`,
    );
  }
  return { code, signal, stdout, stderr };
}
