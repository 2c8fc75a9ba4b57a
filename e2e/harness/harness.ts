/** Runs any Python in the product's own worker, for tests and benchmarks. It is not shipped. */
import { CommandError, Connection } from "../../app/static/worker/connection.ts";
import source from "./harness.py?raw";

type Files = Record<string, string | Uint8Array>;

declare module "../../app/static/protocol/index.ts" {
  interface Commands {
    "harness.run": { arguments: { source: string; files: Files; argument: unknown }; result: unknown };
  }
}

export class Harness {
  readonly connection = new Connection({ entry: "harness", files: { "harness.py": source } });

  /** The value of the source's last expression. See harness.py for what the source can use. */
  async run(source: string, files: Files = {}, argument: unknown = null): Promise<unknown> {
    return this.connection.call("harness.run", { source, files, argument }).catch((error) => {
      throw error instanceof CommandError && error.detail ? new Error(error.detail) : error;
    });
  }
}

Object.assign(globalThis, { Harness, harness: new Harness() });
