// node exports.mjs PACKAGE_DIR: prints a built package's declarations as facts, one a line.
// An addition leaves every fact true. Assignability can't serve: it fails for any class with private fields.

import { createRequire } from "node:module";
import path from "node:path";

const require = createRequire(new URL("../../../clients/typescript/", import.meta.url));
const ts = require("typescript");
const directory = process.argv[2];
const entries = Object.entries(require(path.join(directory, "package.json")).exports)
  .filter(([, file]) => file.endsWith(".js"))
  .map(([name, file]) => [path.join("runtime-host", name), path.join(directory, file.replace(/js$/, "d.ts"))]);
const program = ts.createProgram(entries.map(([, file]) => file), { strict: true, target: ts.ScriptTarget.ES2022, module: ts.ModuleKind.Node16 });
const checker = program.getTypeChecker();

function describeModule(name, module) {
  for (const exported of checker.getExportsOfModule(module)) {
    const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    const member = `${name}.${exported.name}`;
    const isValue = symbol.flags & ts.SymbolFlags.Value && checker.getTypeOfSymbol(module).getProperty(exported.name);
    console.log(`${member} is exported`);
    if (isValue && !exported.declarations.some(ts.isTypeOnlyExportDeclaration)) console.log(`${member} is a value`);
    if (symbol.flags & ts.SymbolFlags.Module) describeModule(member, symbol);
    else if (symbol.flags & (ts.SymbolFlags.Class | ts.SymbolFlags.Interface)) describeMembers(member, checker.getDeclaredTypeOfSymbol(symbol));
    else for (const declaration of symbol.declarations) describe(member, declaration);
  }
}

function describeMembers(name, type) {
  const required = [];
  // The name of a member such as [Symbol.asyncIterator] ends in a number that varies.
  const nameOf = (member) => member.name.replace(/@\d+$/, "");
  for (const member of type.getProperties().filter(({ name }) => !name.includes("#"))) {
    if (member.flags & ts.SymbolFlags.Optional) console.log(`${name}.${nameOf(member)} is optional`);
    else required.push(nameOf(member));
    for (const declaration of member.declarations) describe(`${name}.${nameOf(member)}`, declaration);
  }
  // Callers write these. The schema's check covers the inputs of operations.
  if (name.endsWith("Options")) console.log(`${name} requires only [${required.sort()}]`);
}

function describe(name, declaration) {
  if (declaration.parameters?.length || ts.isFunctionDeclaration(declaration) || ts.isMethodDeclaration(declaration)) {
    console.log(`${name} needs ${declaration.parameters.filter((p) => !p.questionToken && !p.dotDotDotToken).length} arguments`);
    declaration.parameters.forEach((parameter, i) => describeType(`${name}(argument ${i + 1})`, parameter.type));
    describeType(`${name}()`, declaration.type);
  } else if (declaration.type) {
    describeType(name, declaration.type);
  } else {
    console.log(`${name}: ${checker.typeToString(checker.getBaseTypeOfLiteralType(checker.getTypeAtLocation(declaration)))}`);
  }
}

function describeType(name, node) {
  if (node.getText() === "Record<string, never>") return; // an object with no fields yet, which may gain some as any other may
  if (ts.isUnionTypeNode(node)) for (const member of node.types) describeType(name, member);
  else if (ts.isTypeLiteralNode(node) && node.members.every(ts.isPropertySignature)) describeMembers(name, checker.getTypeAtLocation(node));
  else console.log(`${name}: ${node.getText().replace(/\s+/g, " ")}`);
}

for (const [name, file] of entries) describeModule(name, checker.getSymbolAtLocation(program.getSourceFile(file)));
