/** The models that come with the page. scripts/ready.py trains them. */
import { openAddress } from "../../store/library.ts";

export const READY = ["helper", "whale"] as const;
export type Ready = (typeof READY)[number];

const urls = import.meta.glob<string>("../../../models/*.zip", { query: "?url", import: "default", eager: true });

export const openReady = (name: Ready) =>
  openAddress({ name, url: urls[`../../../models/${name}.zip`], repository: null, revision: "" });
