/** The models that come with the page. scripts/ready.py trains them. */
import { offerAddress, openAddress } from "./library.ts";

export const READY = ["helper", "whale"] as const;
export type Ready = (typeof READY)[number];

const urls = import.meta.glob<string>("../../models/*.zip", { query: "?url", import: "default", eager: true });

export const openReady = (name: Ready) =>
  openAddress({ name, url: urls[`../../models/${name}.zip`], repository: null, revision: "" });

/** What a link's `model` names: a ready model, or an address to ask about. */
export function openNamed(named: string): Promise<void> {
  const ready = READY.find((name) => name === named);
  return ready ? openReady(ready) : offerAddress(named);
}
