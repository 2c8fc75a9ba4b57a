import { createHash } from "node:crypto";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import type { Plugin } from "vite";

/** What only some visits need: the ready models, Moby-Dick, the readers of some kinds of file, the notebook, Help. */
const LATER = /^help\/|^assets\/(parquet-.*\.mjs|.*\.zip|moby-dick-.*|(NotebookView|plotting|katex)-.*|KaTeX_.*)$/;

/** Writes sw.js: the service worker in `source`, with the list of the files that were built. */
export function offline(source: string): Plugin {
  return {
    name: "offline",
    writeBundle: {
      sequential: true,
      order: "pre",
      async handler({ dir = "." }) {
        const found = await readdir(dir, { recursive: true, withFileTypes: true });
        const files = found
          .filter((entry) => entry.isFile())
          .map((entry) => relative(dir, join(entry.parentPath, entry.name)).replaceAll("\\", "/"))
          .sort();
        const code = await readFile(source, "utf8");
        const digest = createHash("sha256").update(code).update(files.join());
        for (const file of files) if (!file.startsWith("assets/")) digest.update(await readFile(join(dir, file)));
        const build = {
          version: digest.digest("hex").slice(0, 12),
          core: files.filter((file) => !LATER.test(file)).map((file) => (file === "index.html" ? "./" : file)),
          later: files.filter((file) => LATER.test(file) && !/\.(ttf|woff)$/.test(file)), // each is a .woff2 too
        };
        await writeFile(join(dir, "sw.js"), `const BUILD = ${JSON.stringify(build)};\n${code}`);
      },
    },
  };
}
