// Serves the page's own WebGPU bridge on Dawn, Chromium's WebGPU, as a line of JSON for each call and each answer.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { runnerImport } from "vite";

const { create, globals } = await import(pathToFileURL(process.argv[2]));
Object.assign(globalThis, globals);
Object.defineProperty(globalThis, "navigator", { value: { gpu: create(["enable-dawn-features=allow_unsafe_apis"]) } });
const { module } = await runnerImport("./app/static/bridge/webgpu.ts");
const bridge = await module.openWebGPU();

// Dawn polls from the event loop, and would take a whole core for it.
const nothing = new Int32Array(new SharedArrayBuffer(4));
setInterval(() => Atomics.wait(nothing, 0, 0, 2));

const withBytes = (_, value) => (value?.bytes === undefined ? value : Buffer.from(value.bytes, "base64"));

for await (const line of createInterface({ input: process.stdin })) {
  const [method, ...given] = JSON.parse(line, withBytes);
  try {
    const found = await bridge[method](...given);
    console.log(JSON.stringify({ found: found instanceof Uint8Array ? Buffer.from(found).toString("base64") : found }));
  } catch ({ name, message }) {
    console.log(JSON.stringify({ error: [name, message] }));
  }
}
process.exit();
