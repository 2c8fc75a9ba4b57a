import type { ComponentType } from "preact";
import { useEffect, useErrorBoundary, useState } from "preact/hooks";
import { explain } from "../store/notices.ts";
import { t } from "../strings/shell.ts";
import { Notice } from "./Notice.tsx";

type Loader = () => Promise<{ default: ComponentType }>;

const loaded = new Map<Loader, ComponentType>();

/** Fetches a component when it is first shown. If it fails, the rest of the page goes on. */
export function Lazy({ load }: { load: Loader }) {
  const [outcome, setOutcome] = useState<"waiting" | "loaded" | "failed">("waiting");
  const [error] = useErrorBoundary((cause) => reportError(cause));
  useEffect(() => {
    load().then(
      (module) => {
        loaded.set(load, module.default);
        setOutcome("loaded");
      },
      () => setOutcome("failed"),
    );
  }, [load]);
  const problem = error && explain(error);
  if (problem) return <Notice {...problem} />;
  if (outcome === "failed") return <Notice kind="error" text={t("unreachable")} />;
  const Component = loaded.get(load);
  return Component ? <Component /> : null;
}
