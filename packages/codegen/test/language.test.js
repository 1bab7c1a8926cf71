import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { IdlError, loadIdl } from 'thriftkeeper/codegen';
import { defineModule } from 'thriftkeeper/interface';
import { PROPERTY_TIMEOUT_MS, propertyRuns } from '../../../test/kit/property.js';
import { Catalog } from '../dist/emit/catalog.js';
import { moduleSource } from '../dist/emit/module-source.js';
import { compareIdl, compileText, generate, loadIdlText } from '../dist/internal.js';
import { assertCompiles, comparable, scratchProject } from './generated-code.js';

const file = fileURLToPath(new URL('fixtures/awkward.thrift', import.meta.url));
const text = readFileSync(file, 'utf8');

describe('loadIdl', () => {
  const idl = loadIdl(file);

  it('gives constants and enums their exact values', () => {
    assert.equal(idl.BIG, 2n ** 63n - 1n);
    assert.deepEqual(idl.DOUBLES, [0.5, -1, 1000, -0]);
    assert.equal(idl.TEXT, 'a\n"b" `${c}` */ \\ é');
    assert.deepEqual(idl.BYTES, new Map([[-15, Buffer.from('hi')]]));
    assert.deepEqual(idl.SET, { ids: [idl.BIG], size: 3 });
    assert.deepEqual(idl.UUIDS, new Set(['00112233-4455-6677-8899-aabbccddeeff']));
    assert.deepEqual(idl.Color, { RED: -16, GREEN: -15, ['__proto__']: 5 });
  });

  it('builds exceptions whose fields leave Error intact', () => {
    const error = new idl.Error({ message: 'no', name__: 'n' });
    assert.deepEqual({ ...error }, { message: 'no', name__: 'n', code: 7 });
    assert.match(new idl.default_({ message_: 1 }).stack, /^default\n/);
    assert.ok(idl.FAILURE instanceof idl.Error && error instanceof Error);
    assert.throws(() => new idl.Error('no'), /is built from an object/);
  });

  it('flattens extends, renames what JavaScript cannot carry, and keeps only reached types', () => {
    const keys = idl.Awkward.schema.methods.map(({ name, key }) => `${name}:${key ?? ''}`);
    assert.deepEqual(keys, ['then:then_', 'new:', 'toString:toString_', 'then_:then__']);
    const reached = Object.keys(idl.Base.schema.types).sort();
    assert.deepEqual(reached, ['awkward.Client', 'awkward.Error', 'awkward.default']);
  });

  it('reads a BOM, CRLF and non-ASCII comments as the clean file', () => {
    const clean = `/**\n * One.\n * Two.\n */\nservice S {}\n${text}`;
    const saved = loadIdlText(`\ufeff# 注释\n${clean}`.replaceAll('\n', '\r\n'));
    assert.deepEqual(comparable(saved), comparable(loadIdlText(clean)));
    assert.equal(saved.S.schema.doc, 'One.\nTwo.');
  });

  it('gives a service only the exceptions that it reaches', () => {
    const { S, B } = loadIdlText(
      'exception A {} exception B {} service S { void f() throws (B b) }',
    );
    assert.deepEqual(S.exceptions, { 'main.B': B });
  });

  it('finds types through a chain of includes, and copies none along it', () => {
    const moduleOf = (name, type, includes) =>
      defineModule({ format: 1, types: { [name]: type }, services: {} }, includes);
    const far = moduleOf('a.E', { kind: 'exception', name: 'E', fields: [] });
    const near = moduleOf('b.S', { kind: 'struct', name: 'S', fields: [] }, [far]);
    const top = moduleOf('c.T', { kind: 'struct', name: 'T', fields: [] }, [near]);
    assert.ok(top.constant([], { ref: 'a.E' }) instanceof far.exception('a.E'));
    assert.deepEqual(Object.keys(top.schema.types), ['c.T']);
    assert.throws(() => near.constant([], { ref: 'c.T' }), /No generated module declares c.T/);
  });

  it('refuses a module of a newer schema format', () => {
    assert.throws(() => defineModule({ format: 2, types: {}, services: {} }), /Upgrade/);
  });
});

describe('generated code', () => {
  const project = scratchProject();
  const load = (name) => import(pathToFileURL(project.at(name)));
  project.write('idl/base.thrift', 'exception Oops { 1: i64 at }');
  for (const side of ['a', 'b']) {
    const own = `service ${side} { void ${side}() throws (1: base.Oops e) }`;
    project.write(`idl/${side}/common.thrift`, `include "../base.thrift"\n${own}`);
  }
  project.write(
    'idl/top.thrift',
    `include "a/common.thrift" include "b/common.thrift"
    service A extends common.a {} service B extends common.b {}`,
  );
  const build = (out, js) =>
    generate({ inputs: [file, project.at('idl')], out: project.at(out), js });

  it('exports what loadIdl gives', async () => {
    build('js', true);
    assert.deepEqual(comparable(await load('js/awkward.js')), comparable(loadIdl(file)));
  });

  it('mirrors the folders of namesakes, and shares one class across a diamond', async () => {
    assert.ok(build('js', true).files.includes(project.at('js/b/common.js')));
    const [{ A, B }, { Oops }] = [await load('js/top.js'), await load('js/base.js')];
    assert.deepEqual([A.exceptions, B.exceptions], [{ 'base.Oops': Oops }, { 'base.Oops': Oops }]);
  });

  it('passes strict tsc, and types both ends', () => {
    const usage = readFileSync(new URL('fixtures/usage.ts.txt', import.meta.url));
    for (const out of ['js', 'ts']) project.write(`${out}/usage.ts`, usage);
    const files = [...build('js', true).files, ...build('ts', false).files];
    const typed = files.filter((name) => name.endsWith('.ts'));
    assertCompiles(project, [...typed, 'js/usage.ts', 'ts/usage.ts']);
  }).timeout(120_000);
});

describe('mistakes in IDL', () => {
  const doubling = (line) => Array.from({ length: 40 }, (_, n) => line(n, n + 1)).join('\n');

  it('are all reported at once, with place, line and suggestion', () => {
    const source = 'struct User {\n  1 i32 id\n  2: strng name\n}\nservice S { Usr get() }';
    assert.throws(
      () => loadIdlText(source),
      ({ problems }) => {
        assert.deepEqual(
          problems.map(({ line, column, message }) => `${line}:${column} ${message}`),
          [
            '2:5 Expected ":", but found "i32".',
            '3:6 Unknown type "strng". Did you mean "string"?',
            '5:13 Unknown type "Usr". Did you mean "User"?',
          ],
        );
        assert.match(problems[1].text, /^main.thrift:3:6: .*\n {4}2: strng name\n {7}\^{5}$/);
        return true;
      },
    );
  });

  for (const [source, message] of [
    ['struct A { 1: i32 a, 1: i32 b }', /id 1 already belongs to "a"/],
    ['struct A {} enum A {}', /already defined/],
    ['const i8 A = 128', /does not fit an i8/],
    ['const i32 A = "1"', /Expected a value of type i32/],
    ['typedef B A typedef A B', /defined by itself/],
    ['struct A { 1: A a = {} }', /defined by itself/],
    ['service A extends A {}', /extends itself/],
    ['struct E {} service A { void f() throws (1: E e) }', /not an exception/],
    ['include "main.thrift"', /in a circle/],
    ['include "man.thrift"', /Did you mean "main.thrift"/],
    ['/* open', /never closed/],
    ['struct A\u200b {}', /invisible character U\+200B/],
    ['const string A = “a”', /character "“". Use straight quotes/],
    ['s\0t\0', /UTF-16/],
    [`typedef ${'list<'.repeat(9999)}`, /nested more than 64/],
    [`typedef i8 T0 ${doubling((a, b) => `typedef map<T${a}, T${a}> T${b}`)}`, /256 parts/],
  ]) {
    it(`are named: ${JSON.stringify(source.slice(0, 50))}`, () => {
      assert.throws(() => loadIdlText(source), { name: 'IdlError', message });
    });
  }

  it('never crash or hang the compiler, however the text is mutated', () => {
    const parts = text.match(/\w+|\s+|[^]/g);
    const place = fc.nat(parts.length - 1);
    const insert = fc.oneof(
      fc.constantFrom('', ...parts),
      fc.string({ unit: 'binary', maxLength: 2 }),
    );
    const edits = fc.array(fc.tuple(place, insert), { minLength: 1, maxLength: 3 });
    const property = fc.property(edits, (changes) => {
      const mutated = changes.reduce((all, [at, part]) => all.with(at, part), parts).join('');
      try {
        loadIdlText(mutated);
      } catch (error) {
        if (!(error instanceof IdlError)) throw error;
        return error.problems.every(({ line, column }) => line >= 1 && column >= 1);
      }
      const compilation = compileText(mutated);
      const source = moduleSource(compilation.entries[0], new Catalog(compilation.modules), '.js');
      new Function(source.replace(/^import .*|^export /gm, ''));
      return compareIdl(compilation, compilation).length === 0;
    });
    fc.assert(property, propertyRuns(500));
  }).timeout(PROPERTY_TIMEOUT_MS);
});
