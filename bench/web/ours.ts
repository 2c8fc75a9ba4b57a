/** Calls a function of bench/ in the product's worker. */

import type { Harness } from "../../e2e/harness/harness.ts";
import "../../e2e/harness/harness.ts";
import { print, serve, type Result } from "./job.ts";

const { harness } = globalThis as unknown as { harness: Harness };
const SOURCE = "from bench.worker.job import call\nawait call(host, **argument)";

serve(async ({ files, call }: { files: Record<string, string>; call: unknown }) => {
  harness.connection.onEvent = (name, data) => name === "print" && print(String(data));
  await harness.connection.ready;
  const python_s = performance.now() / 1000;
  return { ...((await harness.run(SOURCE, files, call)) as Result), python_s };
});
