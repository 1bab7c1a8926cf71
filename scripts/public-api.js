import { relative } from 'node:path';
import ts from 'typescript';
import { entriesOf } from './entries.js';

const OPTIONS = { module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ES2023, types: ['node'] };
const printer = ts.createPrinter({ removeComments: true, newLine: ts.NewLineKind.LineFeed });

/** Not `localeCompare`: the report must be the same on every machine. */
const compare = (a, b) => Number(a > b) - Number(a < b);

/** The statement of its file that holds `node`. */
const statementOf = (node) =>
  ts.findAncestor(node, ({ parent }) => parent && ts.isSourceFile(parent));

/**
 * The public API of the built package at `root`. Each entry has its `exported` names, and the
 * unexported declarations that it is the first to have `reached`. A name that an earlier entry has
 * declared has `declaredIn` in place of `text`. `anys` lists the places that say `any`.
 */
export function readPublicApi(root) {
  const entries = entriesOf(root).map(({ specifier, types }) => ({
    entry: specifier,
    file: types,
  }));
  const program = ts.createProgram(
    entries.map(({ file }) => file),
    OPTIONS,
  );
  const checker = program.getTypeChecker();
  const target = (symbol) =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  const isOurs = (node) => !relative(root, node.getSourceFile().fileName).includes('node_modules');
  const nameOf = (symbol) => symbol.declarations[0].name?.getText() ?? symbol.name;

  const exportsOf = ({ file }) => {
    const source = program.getSourceFile(file);
    if (!source) throw new Error(`${relative(root, file)} is missing. Run "npm run build".`);
    return checker.getExportsOfModule(checker.getSymbolAtLocation(source));
  };
  const isExported = new Set(entries.flatMap(exportsOf).map(target));
  const homes = new Map();
  const anys = [];

  /** The text of a symbol's declarations. Unexported symbols that they name are added to `queue`. */
  function declare(symbol, entry, queue) {
    const statements = new Set(symbol.declarations.map(statementOf));
    const visit = (node) => {
      if (node.kind === ts.SyntaxKind.AnyKeyword) {
        const file = node.getSourceFile();
        const { line } = file.getLineAndCharacterOfPosition(node.getStart());
        anys.push(`${relative(root, file.fileName)}:${line + 1}: ${nameOf(symbol)}`);
      }
      const named = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
      const used = named && target(named);
      const isTopLevel = (part) =>
        isOurs(part) &&
        statementOf(part) === (ts.isVariableDeclaration(part) ? part.parent.parent : part);
      if (
        used &&
        used.declarations?.some(isTopLevel) &&
        !isExported.has(used) &&
        !homes.has(used)
      ) {
        homes.set(used, entry);
        queue.push(used);
      }
      ts.forEachChild(node, visit);
    };
    statements.forEach(visit);
    return [...statements]
      .map((node) => printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()))
      .map((text) => text.replace(/^(export )?(declare )?/, ''))
      .join('\n');
  }

  const described = entries.map(({ entry, file }) => {
    const queue = [];
    const exported = exportsOf({ file })
      .sort((a, b) => compare(a.name, b.name))
      .map((alias) => {
        const { name } = alias;
        const symbol = target(alias);
        if (!symbol.declarations)
          throw new Error(`${entry} exports ${name}, which is not declared.`);
        if (homes.has(symbol)) return { name, declaredIn: homes.get(symbol) };
        homes.set(symbol, entry);
        const renamed = name === nameOf(symbol) ? '' : `\nexport { ${nameOf(symbol)} as ${name} };`;
        return { name, text: declare(symbol, entry, queue) + renamed };
      });
    const reached = [];
    // The queue grows as it is walked.
    for (const symbol of queue)
      reached.push({ name: nameOf(symbol), text: declare(symbol, entry, queue) });
    reached.sort((a, b) => compare(a.name, b.name) || compare(a.text, b.text));
    return { entry, exported, reached };
  });
  return { entries: described, anys };
}
