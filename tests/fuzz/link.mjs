/** Reads one query string a line as the page does, and answers with what the page would send to Python. */
import { readFileSync } from "node:fs";
import { stdin, stdout } from "node:process";
import { createInterface } from "node:readline";
import { URL, URLSearchParams } from "node:url";
import ts from "typescript";

globalThis.location = new URL("https://page.invalid/");

/** A TypeScript file and all that it imports, as an address that Node can load. */
function compiled(url) {
  const compilerOptions = { module: "esnext", target: "esnext" };
  const { outputText } = ts.transpileModule(readFileSync(url, "utf8"), { compilerOptions });
  const linked = outputText.replace(/from "(.+\.ts)"/g, (_, path) => `from "${compiled(new URL(path, url))}"`);
  return `data:text/javascript,${encodeURIComponent(linked)}`;
}

const { link, linkedChoices, linkTo } = await import(
  compiled(new URL("../../app/static/store/link.ts", import.meta.url))
);

function read(query) {
  for (const name of new Set(link.keys())) link.delete(name);
  for (const [name, value] of new URLSearchParams(query)) link.append(name, value);
  return linkedChoices();
}

for await (const query of createInterface({ input: stdin })) {
  const choices = read(query);
  const model = link.get("model");
  const again = read(new URL(linkTo(null, choices)).search);
  stdout.write(`${JSON.stringify({ choices, model, again })}\n`);
}
