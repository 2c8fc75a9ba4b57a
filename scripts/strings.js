/** Prints the page's strings for messages.py: [key, English, file] for each. */
import { readdirSync, readFileSync } from "node:fs";
import ts from "typescript";

const FOLDER = "app/static/strings";
const found = [];

for (const name of readdirSync(FOLDER).sort()) {
  const path = `${FOLDER}/${name}`;
  const visit = (node) => {
    if (ts.isCallExpression(node) && node.expression.text === "catalogue") {
      for (const { name, initializer } of node.arguments[0].properties) found.push([name.text, initializer.text, path]);
    } else ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile(path, readFileSync(path, "utf8"), ts.ScriptTarget.Latest));
}

console.log(JSON.stringify(found));
