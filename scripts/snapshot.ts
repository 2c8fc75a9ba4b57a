import { readdir, readFile } from "node:fs/promises";
import { devNull } from "node:os";
import { join, relative } from "node:path";
import { gzipSync } from "node:zlib";
import { loadPyodide } from "pyodide";
import type { Plugin } from "vite";
import { pack, type Files } from "../app/static/worker/archive.ts";
import { LIBRARY, takeSnapshot } from "../app/static/worker/snapshot.ts";

/** The compiled parts of NumPy that `import numpy.random` loads. */
const LINKED = /\/(_multiarray_umath|_umath_linalg|random\/\w+)\.[\w-]+\.so$/;
const options = { stdLibURL: devNull, _sysExecutable: "python", env: { LANG: "C.UTF-8", PYTHONPATH: LIBRARY } };

/** Pyodide would remember that Node cannot switch stacks. Told that it can, it still asks again at each `run_sync`. */
function feignStackSwitching(): void {
  const same = function (wrapped: unknown) {
    return wrapped;
  };
  if (!("Suspending" in WebAssembly)) Object.assign(WebAssembly, { Suspending: same, promising: same });
}

async function filesIn(folder: string): Promise<Files> {
  const found = await readdir(folder, { recursive: true, withFileTypes: true });
  const paths = found.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  const read = async (path: string) => [relative(folder, path).replaceAll("\\", "/"), await readFile(path)] as const;
  const files: Files = new Map();
  for (const path of paths.sort()) files.set(...(await read(path)));
  return files;
}

/** Writes python.pack: a snapshot of Python after its imports, and the files of `folder` that it may still need. */
export function snapshot(folder: string): Plugin {
  return {
    name: "snapshot",
    async generateBundle() {
      feignStackSwitching();
      const { default: createMachine } = await import("pyodide/pyodide.asm.mjs");
      const files = await filesIn(folder);
      const libraries = [...files.keys()].filter((path) => LINKED.test(path));
      let spent: string[] = [];
      const [header, taken] = await takeSnapshot(
        { load: loadPyodide, createMachine, options },
        files,
        libraries,
        (python) => {
          spent = JSON.parse(python.runPython("from chalklm.browser.snapshot import preload\npreload()"));
        },
      );
      for (const path of spent) files.delete(path.slice(LIBRARY.length + 1));
      this.emitFile({ type: "asset", fileName: "pyodide-snapshot.bin", source: header });
      this.emitFile({ type: "asset", fileName: "python.pack", source: gzipSync(pack(new Map([...files, ...taken]))) });
    },
  };
}
