/** The models that need no training. scripts/ready.py trains those that come with the page. */
import type { Address } from "../protocol/library.generated.ts";
import { callClean } from "./python.ts";
import { oneOf } from "./shapes.ts";
import { choice } from "./workspace/drafts.ts";
import type { Bits } from "./workspace/records.ts";

/** Each name also serves as its model's id. */
export const READY = ["helper", "whale", "smollm2", "distilgpt2"] as const;
export type Ready = (typeof READY)[number];
export const REPOSITORIES: Partial<Record<Ready, string>> = {
  smollm2: "HuggingFaceTB/SmolLM2-135M-Instruct",
  distilgpt2: "distilbert/distilgpt2",
};

/** For the next model that is opened from a folder or a repository. */
export const chosenBits = choice<Bits>("bits", null, oneOf(8, null));

const urls = import.meta.glob<string>("../../models/*.zip", { query: "?url", import: "default", eager: true });

export const isReady = (id: string | null): id is Ready => READY.includes(id as Ready);
export const comesWithPage = (name: string): name is Ready => `../../models/${name}.zip` in urls;

export async function addressOf(name: Ready): Promise<Address> {
  const text = REPOSITORIES[name];
  if (text) return { ...(await callClean("library.locate", { text })), name };
  return { name, url: urls[`../../models/${name}.zip`], repository: null, revision: "" };
}
