// bench/building.py runs this, after the product's own build has filled build/runtime.
import { defineConfig, normalizePath, type Plugin } from "vite";

const root = import.meta.dirname;

/** The one way in which this worker differs from the product's: its buffers are counted. */
const countingBuffers: Plugin = {
  name: "count-buffers",
  transform: (code, id) =>
    id.endsWith("/worker/main.ts")
      ? `import { countBuffers } from ${JSON.stringify(normalizePath(`${root}/buffers.ts`))};
         if (globalThis.GPUDevice) globalThis.bufferCount = countBuffers();\n${code}`
      : null,
};

export default defineConfig({
  root,
  base: "./",
  logLevel: "error",
  worker: { format: "es", plugins: () => [countingBuffers] },
  build: {
    outDir: "../../build/bench/web",
    emptyOutDir: true,
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    target: "es2022",
    rolldownOptions: {
      input: ["ours.html", "peer.html", "peer_bpe.html", "opening.html", "inside.html", "no_gpu.html"],
    },
  },
});
