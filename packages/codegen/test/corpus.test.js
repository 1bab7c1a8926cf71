import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { loadIdl } from 'thriftkeeper/codegen';
import { compareIdl, compile, generate, idlFilesAt } from '../dist/internal.js';
import { assertCompiles, comparable, scratchProject } from './generated-code.js';

const { THRIFT_CORPUS: corpus, THRIFT_COMPILER_022: compiler } = process.env;

describe('real IDL files (THRIFT_CORPUS)', function () {
  this.timeout(120_000);
  const project = scratchProject();
  before(function () {
    if (!corpus) this.skip();
  });

  it('generate code that passes strict tsc', () => {
    assertCompiles(project, generate({ inputs: [corpus], out: project.at('ts') }).files);
  });

  it('generate modules that export what loadIdl gives', async () => {
    for (const [index, file] of idlFilesAt(corpus).entries()) {
      const { files } = generate({ inputs: [file], out: project.at(`js${index}`), js: true });
      const generated = await import(pathToFileURL(files.at(-2)));
      assert.deepEqual(comparable(generated), comparable(loadIdl(file)), file);
    }
  });

  it("have the constants and defaults of Apache's compiler (THRIFT_COMPILER_022)", function () {
    if (!compiler) this.skip();
    for (const file of idlFilesAt(corpus)) {
      execFileSync(compiler, ['-nowarn', '--gen', 'json', '-out', project.dir, file]);
      const json = readFileSync(project.at(`${path.parse(file).name}.json`), 'utf8');
      assertSameValues(compile([file]), parseApacheJson(json), file);
    }
  });

  it('get the verdicts of `thrift --audit`', () => {
    const at = (name) => path.join(corpus, 'apache-thrift-audit', name);
    const rows = readFileSync(at('expected.tsv'), 'utf8').trim().split('\n').slice(1);
    assert.equal(rows.length, 36);
    for (const [name, breaking] of rows.map((row) => row.split('\t'))) {
      const changes = compareIdl(compile([at('test.thrift')]), compile([at(name)]));
      const verdict = changes.some(({ severity }) => severity === 'breaking');
      assert.equal(verdict, breaking === 'yes', name);
    }
  });
});

/** Apache writes lists and maps as keys, which JSON forbids, and i64 that `JSON.parse` would round. */
function parseApacheJson(text) {
  const tokens = text.match(/"(?:[^"\\]|\\.)*"|[[\]{}]|[^\s,:[\]{}]+/g).reverse();
  const until = (close, item) => {
    const items = [];
    while (tokens.at(-1) !== close) items.push(item());
    tokens.pop();
    return items;
  };
  const key = () => (tokens.at(-1).startsWith('"') ? value() : JSON.stringify(value()));
  const value = () => {
    const token = tokens.pop();
    if (token === '[') return until(']', value);
    if (token === '{') return Object.fromEntries(until('}', () => [key(), value()]));
    return /^-?\d{16,}$/.test(token) ? token : JSON.parse(token);
  };
  return value();
}

function assertSameValues({ modules, entries: [{ definitions }] }, apache, file) {
  const all = modules.flatMap((module) => module.definitions);
  const named = (kind, name) => definitions.find((d) => d.kind === kind && d.name === name);

  /** A value of Apache's JSON output, in the schema format. */
  const convert = (value, type) => {
    if (value === undefined || type === 'string') return value;
    if (type === 'uuid') return value.toLowerCase().replace(/[{}]/g, '');
    if (type === 'bool') return Boolean(Number(value));
    if (type === 'i64') return String(value);
    if (type === 'binary') return Buffer.from(value).toString('base64');
    const element = type.list ?? type.set;
    if (element) return Object.values(value).map((item) => convert(item, element));
    const fields = all.find((d) => d.kind === 'type' && d.key === type.ref)?.schema.fields;
    if (!fields && !type.map) return Number(value);
    return Object.entries(value).map(([key, item]) => {
      if (type.map) {
        const parsed = typeof type.map[0] === 'string' ? key : JSON.parse(key);
        return [convert(parsed, type.map[0]), convert(item, type.map[1])];
      }
      const field = fields.find(({ name }) => name === key);
      return [field.id, convert(item, field.type)];
    });
  };
  /** Apache's compiler sorts the entries of maps and structs. */
  const sorted = (value) =>
    Array.isArray(value) && value.every((item) => item.length === 2 && Array.isArray(item))
      ? value.map((pair) => JSON.stringify(pair.map(sorted))).sort()
      : Array.isArray(value)
        ? value.map(sorted)
        : value;
  const same = (ours, theirs, type, name) =>
    assert.deepEqual(sorted(ours), sorted(convert(theirs, type)), `${file}: ${name}`);
  const sameFields = (ours, theirs) => {
    assert.equal(ours.length, theirs.length, file);
    for (const { key, name, default: value } of theirs) {
      const field = ours.find(({ id }) => id === key);
      assert.equal(field?.name, name, file);
      same(field.default, value, field.type, name);
    }
  };

  for (const { name, value } of apache.constants) {
    same(named('const', name).value, value, named('const', name).type, name);
  }
  for (const { name, members } of apache.enums) {
    const pairs = (list) => list.map((member) => [member.name, member.value]);
    assert.deepEqual(pairs(named('type', name).schema.members), pairs(members));
  }
  for (const { name, fields } of apache.structs) {
    sameFields(named('type', name).schema.fields, fields);
  }
  for (const { name, functions } of apache.services) {
    const { methods } = named('service', name).schema;
    functions.forEach((method, index) => sameFields(methods[index].args, method.arguments));
  }
}
