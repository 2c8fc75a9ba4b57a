// scripts/build.py runs this, after it has filled build/runtime, build/python and build/public.
import { join } from "node:path";
import { defineConfig } from "vite";
import { gettext } from "./scripts/gettext.ts";
import { offline } from "./scripts/offline.ts";
import { policy } from "./scripts/policy.ts";
import { precompress } from "./scripts/precompress.ts";
import { snapshot } from "./scripts/snapshot.ts";

const here = (path: string) => join(import.meta.dirname, path);

export default defineConfig(({ mode }) => {
  const shared = { base: "./", worker: { format: "es" as const } };
  const build = {
    emptyOutDir: true,
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    target: "es2022",
    rolldownOptions: { checks: { pluginTimings: false } },
  };
  if (mode === "runtime") {
    const lib = {
      entry: here("app/static/worker/parquet.ts"),
      formats: ["es" as const],
      fileName: () => "parquet.mjs",
    };
    const plugins = [snapshot(here("build/python"))];
    return { plugins, build: { ...build, lib, emptyOutDir: false, outDir: here("build/runtime") } };
  }
  if (mode === "harness") {
    return { ...shared, root: here("e2e/harness"), build: { ...build, outDir: here("build/harness") } };
  }
  return {
    ...shared,
    root: here("app/static"),
    publicDir: here("build/public"),
    plugins: [
      gettext(),
      offline(here("app/static/offline/sw.js")),
      policy(here("app/static/worker/frame.js"), here("app/static/support.js")),
      precompress(join(process.env.CHALKLM_CACHE ?? here("build"), "compressed")),
    ],
    build: { ...build, outDir: here("app/py/chalklm/site"), license: { fileName: "licences.txt" } },
  };
});
